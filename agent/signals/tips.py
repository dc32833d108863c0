"""The last microsaccades of a root, which bring it onto a tip of the trace."""

import numpy as np

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.compiling import compiled

NO_TIP, SLIGHT = 0.02, 0.08
"""Shares of an event's height."""
FRINGE_TICKS = 11


@compiled
def summits(values: Floats, places: Doubles) -> Doubles:
    """To the tip of a turning point, if one lies within two ticks."""
    summits = places.copy()
    for row in range(len(places)):
        nearest, middle = 2.0, np.int64(places[row] + 0.5)
        for tick in range(middle - 2, middle + 3):
            rise, fall = values[tick] - values[tick - 1], values[tick] - values[tick + 1]
            if rise * fall > 0:
                tip = tick + 0.5 * (rise - fall) / (rise + fall)
                if abs(tip - places[row]) < nearest:
                    nearest, summits[row] = abs(tip - places[row]), tip
    return summits


@compiled
def leave_the_fringe(values: Floats, places: Doubles, firsts: Doubles, lasts: Doubles) -> None:
    """Move a root to its event's tallest point if it lies on no tip, or on a slight and far one.

    Teachers often mark an event's first small tip, so prototypes aim there even when it has none.
    """
    for row in range(len(places)):
        first = int(firsts[row])
        span, at = values[first : int(lasts[row]) + 2], int(places[row] + 0.5) - first
        rise, tallest, top = (span[-1] - span[0]) / (len(span) - 1), np.float32(0), at
        for tick in range(len(span)):
            height = span[tick] - span[0] - rise * tick
            if abs(height) > abs(tallest):
                tallest, top = height, tick
        contrary = np.float32(0)  # the most that the event swings the other way before its top
        for tick in range(top):
            contrary = max(contrary, (span[0] - span[tick]) / tallest)
        slight = abs(span[at] - span[0] - rise * at) < SLIGHT * abs(tallest)
        if (slight and abs(top - at) > FRINGE_TICKS) or (at < top - 2 and contrary < NO_TIP):
            places[row] = first + top
