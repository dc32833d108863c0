"""Short stretches of a scene's own samples, for pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Floats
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
    """By span and lead, from one pass that stops after the last span."""
    rates = np.array([lead.rate_hz for lead in scene.leads])
    bounds = np.rint(np.reshape(spans, (-1, 1, 2)) * rates[:, None]).clip(0).astype(np.int64)
    held: list[list[list[Floats]]] = [[[] for _ in rates] for _ in spans]
    read = np.zeros(len(rates), np.int64)
    for chunk in scene.chunks():
        for parts, within in zip(held, (bounds - read[:, None]).clip(0), strict=True):
            for part, values, (start, stop) in zip(parts, chunk, within, strict=True):
                part.append(values[start:stop].copy())
        read += [len(values) for values in chunk]
        if (read >= bounds[..., 1]).all():
            break
    return [
        [
            Excerpt(lead, int(first), np.concatenate(part))
            for lead, part, first in zip(scene.leads, parts, firsts, strict=True)
        ]
        for parts, firsts in zip(held, bounds[..., 0], strict=True)
    ]
