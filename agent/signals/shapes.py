"""The outlines by which a signal's events are told apart."""

import numpy as np

from saccade.agent.signals.agreement import Events
from saccade.agent.signals.outline import Outliner
from saccade.agent.signals.trace import Window
from saccade.agent.spawning import FIRST_TRIES, PLAINLY, Outlines, unlike_the_last

MICROSACCADES = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, -6, 6, -8, 8])
"""The shifts at which an event is tried against each shape, in ticks."""


def outlines_of(outliner: Outliner, window: Window, events: Events) -> Outlines:
    """An event that plainly repeats a recent one gets only the first few microsaccades."""
    trace, width = window.trace, len(outliner.edges)
    tries = (events.lead * trace.width + events.columns)[:, None] + MICROSACCADES
    first = outliner.outline(trace, tries[:, :FIRST_TRIES].ravel()).reshape(len(events), -1, width)
    glimpses = np.empty((*tries.shape, width), np.float32)
    glimpses[:, :FIRST_TRIES], made = first, np.full(len(events), FIRST_TRIES)
    odd = unlike_the_last(first, PLAINLY * outliner.threshold).nonzero()[0]
    further = outliner.outline(trace, tries[odd, FIRST_TRIES:].ravel())
    glimpses[odd, FIRST_TRIES:] = further.reshape(len(odd), -1, width)
    made[odd] = len(MICROSACCADES)
    ticks = events.columns + window.origin
    return Outlines(
        glimpses, made, ticks, events.lead, events.clean, outliner.threshold, noisy=True
    )
