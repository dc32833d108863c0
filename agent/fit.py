"""Fits a bank of prototypes to glimpses whose outcomes are known.

k-means places the prototypes. Gradient descent then tunes their keys, their readouts and the lens
together, on the error of the vote itself. Each prototype keeps the average of the glimpses it wins.
"""

from dataclasses import dataclass, replace

import faiss
import numpy as np

from saccade.agent.arrays import Floats, Ints, sigmoid
from saccade.agent.compiling import compiled
from saccade.agent.vote import blend, nearest
from saccade.memory.bank import Bank, Lens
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
    """The owner with its lens, and new prototypes for it, beside those of a known bank."""
    random = np.random.default_rng(0)
    sample = examples.glimpses[random.permutation(len(examples.glimpses))[:20_000]]
    descent = Descent(sample, recipe, known)
    inputs = descent.lens.standardise(examples.glimpses)
    steps = max(recipe.epochs * len(inputs) // BATCH, recipe.fewest_steps)
    for step in range(1, steps + 1):
        rows = random.integers(len(inputs), size=BATCH)
        batch = Examples(inputs[rows], examples.targets[rows], examples.weights[rows])
        descent.step(batch, step, steps)

    winners = faiss.knn(inputs @ descent.projection, descent.keys, 1)[1][:, 0]
    if not known:
        owner = with_lens(owner, replace(descent.lens, projection=descent.projection))
    tuned = descent.keys, descent.readouts
    return bank_graph(owner, examples.glimpses, winners, *tuned, descent.frozen)


def with_lens(owner: Indicator, lens: Lens) -> Indicator:
    return replace(owner, vector=np.r_[lens.centre, lens.scale], weights=lens.projection.ravel())


def bank_graph(
    owner: Indicator,
    glimpses: Floats,
    winners: Ints,
    keys: Floats,
    readouts: Floats,
    first: int = 0,
) -> Graph:
    """The owner and, from row `first` on, those of its prototypes that won a glimpse."""
    voters = [
        _voter(owner, glimpses[winners == row], np.r_[keys[row], readouts[row].ravel()])
        for row in np.unique(winners[winners >= first])
    ]
    return Graph([owner, *voters], links=[Link("VARIANT_OF", v.id, owner.id) for v in voters])


def _voter(owner: Indicator, won: Floats, weights: Floats) -> Indicator:
    return Indicator(
        content_id(owner.id, weights),
        owner.name,
        "prototype",
        owner.origin,
        "voter",
        count=len(won),
        source=owner.source,
        vector=won.mean(axis=0, dtype=np.float64).astype(np.float32),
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


class Adam:
    """Moves one array in place."""

    def __init__(self, value: Floats, rate: float) -> None:
        self._value, self._rate = value, rate
        self._mean, self._square = np.zeros_like(value), np.zeros_like(value)

    def move(self, gradient: Floats, step: int, steps: int) -> None:
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient * gradient - self._square)
        spread = np.sqrt(self._square / (1 - 0.99**step)) + 1e-3
        self._value -= _pace(step, steps) * self._rate * self._mean / spread


def _pace(step: int, steps: int) -> float:
    return min(step / 30, 1) * (1 - step / steps)


class Descent:
    """A bank while it is tuned. The prototypes of a known bank, and its lens, do not move."""

    def __init__(self, sample: Floats, recipe: Recipe, known: Bank | None = None) -> None:
        from sklearn.cluster import MiniBatchKMeans

        self.lens = known.lens if known else _first_lens(sample, recipe.emphasis)
        count = min(recipe.prototypes, max(len(sample) // 20, 1))
        means = MiniBatchKMeans(count, n_init=1, random_state=0, max_iter=10)
        means.fit(self.lens.standardise(sample) @ self.lens.projection)
        keys: Floats = means.cluster_centers_.astype(np.float32)
        start = np.zeros((count, len(recipe.binary), sample.shape[1]), np.float32)
        if known:
            start = known.readouts[faiss.knn(keys, known.keys, 1)[1][:, 0]]
            keys, start = np.r_[known.keys, keys], np.r_[known.readouts, start]
        self.keys, self.frozen = keys, len(keys) - count
        self.projection = self.lens.projection.copy()
        self._recipe, self._start = recipe, start
        self._own, self._shared = np.zeros_like(start), np.zeros_like(start[0])
        self._movers = [Adam(self._own[self.frozen :], RATE), Adam(keys[self.frozen :], RATE)]
        if not known:
            self._movers += [Adam(self._shared, SHARED_RATE), Adam(self.projection, SHARED_RATE)]

    @property
    def readouts(self) -> Floats:
        return np.asarray(self._start + (self._own + self._shared))

    def step(self, batch: Examples, step: int, steps: int, on_batch: Floats | None = None) -> None:
        """The glimpses are standardised. `on_batch` receives the loss's gradient on them."""
        inputs, keys, binary = batch.glimpses, self.keys, np.array(self._recipe.binary)
        queries, readouts = inputs @ self.projection, self._start + self._own + self._shared
        votes = blend(inputs, *nearest(keys, queries), readouts)
        miss = np.where(binary, sigmoid(votes.outcome), votes.outcome) - batch.targets
        pull = np.where(binary, miss, miss / np.sqrt(miss * miss + SMOOTH_ERROR**2))
        on_opinions = votes.weights[:, :, None] * (pull * batch.weights)[:, None]
        on_own = np.zeros_like(self._own)
        _scatter(inputs, votes.voters, on_opinions, on_own)
        on_squares = np.zeros((len(inputs), len(keys)), np.float32)
        dissent = np.einsum("iko,iko->ik", on_opinions, votes.outcome[:, None] - votes.opinions)
        np.put_along_axis(on_squares, votes.voters, dissent, axis=1)
        on_keys = 2 * (on_squares.sum(axis=0)[:, None] * keys - on_squares.T @ queries)
        on_queries = -2 * on_squares @ keys
        if on_batch is not None:
            on_batch[:] = on_queries @ self.projection.T
            _gather(readouts, votes.voters, on_opinions, on_batch)

        new = slice(self.frozen, None)
        gradients = [on_own[new], on_keys[new], on_own.sum(axis=0), inputs.T @ on_queries]
        for mover, gradient in zip(self._movers, gradients, strict=False):
            mover.move(gradient, step, steps)
        self._own *= 1 - _pace(step, steps) * RATE * self._recipe.decay


@compiled
def _scatter(batch: Floats, voters: Ints, pulls: Floats, gradient: Floats) -> None:
    for i in range(len(batch)):
        for k in range(voters.shape[1]):
            for output in range(pulls.shape[2]):
                pull, row = pulls[i, k, output], gradient[voters[i, k], output]
                for value in range(batch.shape[1]):
                    row[value] += pull * batch[i, value]


@compiled
def _gather(readouts: Floats, voters: Ints, pulls: Floats, gradient: Floats) -> None:
    for i in range(len(gradient)):
        for k in range(voters.shape[1]):
            for output in range(pulls.shape[2]):
                pull, row = pulls[i, k, output], readouts[voters[i, k], output]
                for value in range(gradient.shape[1]):
                    gradient[i, value] += pull * row[value]
