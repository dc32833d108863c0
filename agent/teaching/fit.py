"""Fits a bank of prototypes to glimpses whose outcomes are known.

k-means places the prototypes. Gradient descent then tunes their keys, their readouts and the lens
together, on the error of the vote itself. Each prototype keeps the average of the glimpses it wins.
"""

from dataclasses import dataclass, replace

import faiss
import numpy as np

from saccade.agent.arrays import Flags, Floats, Ints, compiled, sigmoid
from saccade.agent.vote import blend
from saccade.memory.bank import VOTERS, Bank, Lens
from saccade.memory.graph import Graph, Indicator, Link, content_id

KEY_LENGTH = 16
KEY_VARIANCE = 12.0
"""Of the keys at the start; it sets how sharply the nearest prototype outvotes the next."""
BATCH = 512
RATE = 0.01
SHARED_RATE = 0.3 * RATE
"""For the lens and the readout that all prototypes share: every glimpse pulls on those."""
SMOOTH_ERROR = 0.2
"""The loss of a shift is quadratic below this error, and linear above."""


@dataclass(frozen=True, eq=False)
class Examples:
    glimpses: Floats
    targets: Floats
    weights: Floats
    """For each glimpse and output; 0 where the target is unknown."""

    @classmethod
    def join(cls, parts: list["Examples"]) -> "Examples":
        columns = zip(*((p.glimpses, p.targets, p.weights) for p in parts), strict=True)
        return cls(*(np.concatenate(column, dtype=np.float32) for column in columns))


@dataclass(frozen=True, eq=False)
class Recipe:
    prototypes: int
    binary: tuple[bool, ...]
    """For each output: log odds, or else a quantity."""
    epochs: int = 6
    decay: float = 0.1
    """Pulls each prototype's readout towards its family's."""
    emphasis: Floats | None = None
    """How much each value counts in distances at the start."""
    fewest_steps: int = 600


def fit(owner: Indicator, examples: Examples, recipe: Recipe, known: Bank | None = None) -> Graph:
    """The owner with its lens, and new prototypes for it. Those of a known bank stay as they are."""
    from sklearn.cluster import MiniBatchKMeans

    random = np.random.default_rng(0)
    sample = examples.glimpses[random.permutation(len(examples.glimpses))[:20_000]]
    lens = known.lens if known else _first_lens(sample, recipe.emphasis)
    inputs = lens.standardise(examples.glimpses)
    count = min(recipe.prototypes, max(len(sample) // 20, 1))
    means = MiniBatchKMeans(count, n_init=1, random_state=0, max_iter=10)
    keys = means.fit(lens.standardise(sample) @ lens.projection).cluster_centers_.astype(np.float32)
    readouts = np.zeros((count, len(recipe.binary), inputs.shape[1]), np.float32)
    if known:
        readouts = known.readouts[faiss.knn(keys, known.keys, 1)[1][:, 0]]
        keys, readouts = np.r_[known.keys, keys], np.r_[known.readouts, readouts]
    frozen = len(keys) - count
    projection = lens.projection.copy()
    _descend(inputs, examples, recipe, projection, keys, readouts, frozen, random)

    winners = faiss.knn(inputs @ projection, keys, 1)[1][:, 0]
    if not known:
        owner = replace(owner, vector=np.r_[lens.centre, lens.scale], weights=projection.ravel())
    voters = []
    for row in range(frozen, len(keys)):
        won = winners == row
        if won.any():
            weights = np.r_[keys[row], readouts[row].ravel()]
            voters.append(_voter(owner, examples, won, weights))
    return Graph([owner, *voters], links=[Link("VARIANT_OF", v.id, owner.id) for v in voters])


def _voter(owner: Indicator, examples: Examples, won: Flags, weights: Floats) -> Indicator:
    return Indicator(
        content_id(owner.id, weights),
        owner.name,
        "prototype",
        owner.origin,
        "voter",
        count=int(won.sum()),
        source=owner.source,
        vector=examples.glimpses[won].mean(axis=0, dtype=np.float64).astype(np.float32),
        weights=weights,
    )


def _first_lens(sample: Floats, emphasis: Floats | None) -> Lens:
    """Projects on the principal components."""
    centre, scale = sample.mean(axis=0), sample.std(axis=0) + np.float32(0.01)
    centre[-1], scale[-1] = 0, 1
    stress = np.ones(len(centre))
    if emphasis is not None:
        stress[: len(emphasis)] = emphasis
    stress[-1] = 0
    variances, axes = np.linalg.eigh(np.cov(((sample - centre) / scale * stress).T))
    spread = np.sqrt(KEY_VARIANCE / max(variances[-KEY_LENGTH:].sum(), 1e-6))
    return Lens(
        centre, scale, (stress[:, None] * axes[:, -KEY_LENGTH:] * spread).astype(np.float32)
    )


def _descend(
    inputs: Floats,
    examples: Examples,
    recipe: Recipe,
    projection: Floats,
    keys: Floats,
    readouts: Floats,
    frozen: int,
    random: np.random.Generator,
) -> None:
    """Adam, in place. With frozen prototypes only the new ones move."""
    own, shared = np.zeros_like(readouts), np.zeros_like(readouts[0])
    values = [own[frozen:], keys[frozen:]] + ([] if frozen else [shared, projection])
    rates = [RATE, RATE, SHARED_RATE, SHARED_RATE]
    moments = [(np.zeros_like(value), np.zeros_like(value)) for value in values]
    steps = max(recipe.epochs * len(inputs) // BATCH, recipe.fewest_steps)
    binary = np.array(recipe.binary)
    for step in range(1, steps + 1):
        rows = random.integers(len(inputs), size=BATCH)
        batch = inputs[rows]
        queries = batch @ projection
        nearest = faiss.knn(queries, keys, min(VOTERS, len(keys)))
        votes = blend(batch, *nearest, readouts + own + shared)
        miss = np.where(binary, sigmoid(votes.outcome), votes.outcome) - examples.targets[rows]
        pull = np.where(binary, miss, miss / np.sqrt(miss * miss + SMOOTH_ERROR**2))
        on_opinions = votes.weights[:, :, None] * (pull * examples.weights[rows])[:, None]
        on_own = np.zeros_like(own)
        _scatter(batch, votes.voters, on_opinions, on_own)
        on_squares = np.zeros((BATCH, len(keys)), np.float32)
        dissent = np.einsum("iko,iko->ik", on_opinions, votes.outcome[:, None] - votes.opinions)
        np.put_along_axis(on_squares, votes.voters, dissent, axis=1)
        on_keys = 2 * (on_squares.sum(axis=0)[:, None] * keys - on_squares.T @ queries)
        on_lens = batch.T @ (-2 * on_squares @ keys)
        gradients = [on_own[frozen:], on_keys[frozen:], on_own.sum(axis=0), on_lens]

        pace = min(step / 30, 1) * (1 - step / steps)
        for value, gradient, (mean, square), rate in zip(
            values, gradients, moments, rates, strict=False
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            value -= pace * rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-3)
        own *= 1 - pace * RATE * recipe.decay
    readouts += own + shared


@compiled
def _scatter(batch: Floats, voters: Ints, pulls: Floats, gradient: Floats) -> None:
    for i in range(len(batch)):
        for k in range(voters.shape[1]):
            for output in range(pulls.shape[2]):
                pull, row = pulls[i, k, output], gradient[voters[i, k], output]
                for value in range(batch.shape[1]):
                    row[value] += pull * batch[i, value]
