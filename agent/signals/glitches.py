"""Samples too large to be measurements, such as a logger's 1e20 or a damaged sector's bytes.

They are treated as missing. Left in, one would use up the precision of a block's running sums.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from saccade.agent.arrays import Doubles, Floats

BRIEF_SWINGS = 1e3
"""A brief excursion is a glitch at this many times the greatest swing that the signal sustains."""
SUSTAINED_CYCLES = 11
RECURRING_SHARE = 0.05
"""A swing is sustained if most of so many cycles in a row have it, or this share of all."""
LASTING_SWINGS = 1e6
BEYOND_COUNTS = 1e8
"""A lasting one must be that many times the usual swing, and above what a 24-bit converter gives:
a real signal can be a million times the residue that a filter leaves of a detached lead."""
PROBES = 256


def without_glitches(samples: Floats, cycle: int) -> Floats:
    """The samples with NaN for each glitch, given how many samples a typical cycle has."""
    if _is_plainly_sound(samples):
        return samples
    at = np.flatnonzero(np.isfinite(samples))
    if len(at) < 3:
        return samples
    values, cycle = samples[at].astype(np.float64), min(cycle, len(at))
    cycles = _running_median(values, 3)[: len(at) // cycle * cycle].reshape(-1, cycle)
    swings, levels = np.ptp(cycles, axis=1), np.median(cycles, axis=1)
    lasting = max(LASTING_SWINGS * float(np.median(swings)), BEYOND_COUNTS)
    swings[swings > lasting] = 0
    recurring = np.quantile(swings, 1 - RECURRING_SHARE, method="higher")
    sustained = max(_running_median(swings, SUSTAINED_CYCLES).max(), recurring)
    own_cycle = np.minimum(np.arange(len(at)) // cycle, len(levels) - 1)
    excursions = np.abs(values - _running_median(levels, SUSTAINED_CYCLES)[own_cycle])
    glitches = np.abs(values - np.median(levels)) > lasting
    glitches |= excursions > (BRIEF_SWINGS * sustained or np.inf)
    cleaned = samples.copy()
    cleaned[at[glitches]] = np.nan
    return cleaned


def _is_plainly_sound(samples: Floats) -> bool:
    """Whether the whole range is near the middle half of a few samples, as it nearly always is."""
    probes = np.sort(samples[:: len(samples) // PROBES + 1])
    probes = probes[np.isfinite(probes)]
    if not len(probes):
        return False
    middle_half = float(probes[3 * len(probes) // 4]) - float(probes[len(probes) // 4])
    whole = float(np.fmax.reduce(samples)) - float(np.fmin.reduce(samples))
    return whole <= BRIEF_SWINGS * middle_half and whole < BEYOND_COUNTS


def _running_median(values: Doubles, width: int) -> Doubles:
    """Mirrored at the ends. SciPy's filter gives other values for some very short arrays."""
    padded = np.pad(values, width // 2, "reflect")
    return np.asarray(np.median(sliding_window_view(padded, width), axis=1))
