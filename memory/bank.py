"""The prototypes that decide for one indicator, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saccade.memory.graph import Floats, Indicator

VOTERS = 4
"""How many of the nearest prototypes vote on a glimpse."""


@dataclass(frozen=True, eq=False)
class Lens:
    """Standardises a glimpse, and projects it to the short key in which distance is measured."""

    centre: Floats
    scale: Floats
    projection: Floats

    @classmethod
    def of(cls, owner: Indicator) -> "Lens":
        centre, scale = owner.vector.reshape(2, -1)
        return cls(centre, scale, owner.weights.reshape(len(centre), -1))

    def standardise(self, glimpses: Floats) -> Floats:
        return (glimpses - self.centre) / self.scale

    def fold(self, weights: Floats) -> Floats:
        """Weights for standardised glimpses, rewritten for raw ones (whose last value is 1)."""
        folded = weights / self.scale
        folded[..., -1] -= folded @ self.centre
        return folded


@dataclass(frozen=True, eq=False)
class Bank:
    """Each prototype has a key, and a readout: one linear function of the glimpse per output."""

    owner: Indicator
    voters: Sequence[Indicator]
    lens: Lens
    keys: Floats
    readouts: Floats

    @classmethod
    def of(cls, owner: Indicator, voters: Sequence[Indicator]) -> "Bank":
        lens = Lens.of(owner)
        inputs, key_length = lens.projection.shape
        weights = np.array([voter.weights for voter in voters], np.float32)
        readouts = weights[:, key_length:].reshape(len(voters), -1, inputs)
        return cls(owner, voters, lens, weights[:, :key_length].copy(), readouts.copy())

    @cached_property
    def raw_readouts(self) -> Floats:
        return self.lens.fold(self.readouts)

    @cached_property
    def _raw_projection(self) -> Floats:
        return self.lens.fold(self.lens.projection.T.copy()).T.copy()

    def keys_of(self, glimpses: Floats) -> Floats:
        return glimpses @ self._raw_projection
