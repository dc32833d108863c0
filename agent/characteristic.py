"""The test that a discovered control must pass (IV-C to IV-E).

A shift is characteristic when what it shows has far lower entropy than what an arbitrary shift
shows. Its two ends then make a composite.
"""

from collections.abc import Callable

import numpy as np

FEWEST_EVENTS = 5
MOST_EVENTS = 60
SURROGATES = 199
"""A peak must beat the highest peak of each of this many sets of arbitrary places: p ≤ 0.005."""
FEWEST_BITS = 3.0
"""With many events even a slight regularity is significant; it must also be large."""


def by_chance(saved: Callable[[np.random.Generator], float]) -> float:
    """The most bits that a search saves on any of many sets of arbitrary places."""
    random = np.random.default_rng(0)
    return max(saved(random) for _ in range(SURROGATES))


def is_characteristic(bits: float, chance: float) -> bool:
    return bits > max(chance, FEWEST_BITS)


def composite_name(names: list[str]) -> str:
    return " with ".join(names)
