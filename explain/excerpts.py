"""Short stretches of a scene's own samples, for pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.signals.glitches import without_glitches
from saccade.ingest.scene import Lead, Scene

Span = tuple[float, float]
"""From and to, in seconds."""


@dataclass(frozen=True, eq=False)
class Excerpt:
    lead: Lead
    first_sample: int
    values: Floats

    @property
    def seconds(self) -> Doubles:
        return (self.first_sample + np.arange(len(self.values))) / self.lead.rate_hz

    def within(self, span: Span) -> "Excerpt":
        start, stop = np.searchsorted(self.seconds, span).tolist()
        return Excerpt(self.lead, self.first_sample + start, self.values[start:stop])

    def at(self, seconds: Doubles) -> Doubles:
        return np.interp(seconds, self.seconds, self.values)


def excerpts_of(scene: Scene, spans: Sequence[Span]) -> list[list[Excerpt]]:
    """By span and lead. A glitch is a gap here too, or it would set the scale of a picture."""
    rates = np.array([lead.rate_hz for lead in scene.leads])
    bounds = np.rint(np.reshape(spans, (-1, 1, 2)) * rates[:, None]).clip(0).astype(np.int64)
    return [
        [
            Excerpt(lead, int(first), without_glitches(samples, math.ceil(lead.rate_hz)))
            for lead, samples, first in zip(scene.leads, leads, firsts, strict=True)
        ]
        for leads, firsts in zip(scene.between(bounds), bounds[..., 0], strict=True)
    ]
