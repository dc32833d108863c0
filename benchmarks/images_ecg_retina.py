"""Would a learned lattice serve the ECG better? Cross-validated on LUDB TRAIN alone.

    python -m benchmarks.images_ecg_retina DATA

Each landmark's cell edges are learned by the descent that learns the lattice for images. The whole
course is then taught again through them.
"""

from collections import defaultdict
from unittest.mock import patch

import numpy as np
import pandas as pd

import saccade
from benchmarks.common import listed, paths, run_parts, scratch_memory, show
from benchmarks.scoring import judge_waves
from saccade.agent.fit import BATCH, Adam, Descent, Examples, Recipe
from saccade.agent.signals.teaching import examples
from saccade.agent.signals.teaching.annotated import teach_annotated
from saccade.agent.signals.teaching.course import Course, Effort
from saccade.ingest import open_scene
from saccade.ingest.annotations import read_marks

FOLDS = 3
EFFORT = Effort(events=20_000)
REACH = 160
STEPS = 1200
RATE = 0.15
"""Ticks a step."""


class Recorder:
    """Stands in for a retina, and keeps the running sums around each place that it looks at."""

    def __init__(self):
        self.parts, self.sums = [], []

    def glimpse(self, trace, places, spare=0):
        sums = trace.sums[places[:, None] + np.arange(-REACH, REACH + 1), 0]
        scale = self.retina.knee * trace.gain(places)[:, None]
        self.sums.append(((sums - sums[:, REACH, None]) / scale).astype(np.float32))
        return self.retina.glimpse(trace, places, spare)


def seen_through(sums, edges):
    """The steps between cells with these fractional edges, and the way back for a gradient."""
    whole, widths = np.floor(edges).astype(int) + REACH, np.diff(edges)
    values = sums[:, whole + 1] - sums[:, whole]
    levels = np.diff(sums[:, whole] + (edges % 1) * values) / widths
    steps = np.diff(levels)

    def back(on_seen):
        on_steps = on_seen * (1 + steps**2 / 4) / (1 + steps**2) ** (11 / 8)
        on_levels = -np.diff(on_steps, prepend=0, append=0) / widths
        on_starts = (on_levels * (levels - values[:, :-1])).sum(axis=0)
        on_ends = (on_levels * (values[:, 1:] - levels)).sum(axis=0)
        return np.r_[on_starts, 0] + np.r_[0, on_ends]

    return steps / (1 + steps**2) ** (3 / 8), back


def evolve(recorder, edges):
    known, sums = Examples.join(recorder.parts), np.concatenate(recorder.sums)
    edges, random = np.array(edges, np.float32), np.random.default_rng(0)
    rank, fine = np.arange(len(edges)), slice(len(edges) - 2)

    def draw(count):
        rows = random.integers(len(sums), size=count)
        glimpses = known.glimpses[rows]
        glimpses[:, fine], back = seen_through(sums[rows], edges)
        return glimpses, known.targets[rows], known.weights[rows], back

    recipe = Recipe(32, (True, False), emphasis=recorder.retina.emphasis)
    draft, mover = Descent(draw(10_000)[0], recipe), Adam(edges, RATE)
    for step in range(1, STEPS + 1):
        glimpses, targets, weights, back = draw(BATCH)
        batch, on_inputs = (
            Examples(draft.lens.standardise(glimpses), targets, weights),
            0 * glimpses,
        )
        draft.step(batch, step, STEPS, on_inputs)
        mover.move(back((on_inputs / draft.lens.scale)[:, fine]), step, STEPS)
        edges[:] = np.sort(edges - rank).clip(-REACH, REACH - 1 - len(edges)) + rank
    return tuple(np.rint(edges - rank).astype(int) + rank)


def scores(ludb, taught, tested, edges):
    """Teach with these edges, by landmark. Also returns what each landmark's retina was shown."""
    recorders, family, shown = defaultdict(Recorder), Course.family, examples.landmark_examples

    def with_edges(course, name, settings=None, count=0):
        if settings and name in edges:
            settings = {"retina": settings["retina"] | {"edges": list(map(int, edges[name]))}}
        return family(course, name, settings, count)

    def recorded(excerpt, window, landmark, route, retina, random):
        own = recorders[landmark.name]
        own.retina = retina
        keep = not edges and random.spawn(1)[0].random() < 0.4
        seen = shown(excerpt, window, landmark, route, own if keep else retina, random)
        own.parts += [seen] * keep
        return seen

    marked = [(scene, read_marks(scene, None)) for scene in map(open_scene, paths(ludb, taught))]
    with (
        scratch_memory(blank=True) as memory,
        patch.object(Course, "family", with_edges),
        patch.object(examples, "landmark_examples", recorded),
    ):
        memory.commit(teach_annotated(memory.snapshot(), marked, effort=EFFORT))
        waves = saccade.annotate(paths(ludb, tested), each_lead=True, memory=memory).waves
    return judge_waves(ludb, waves, tested).scores().loc[
        "mean", ["f1", "f1_40ms", "mae_ms"]
    ], recorders


def lattices(data):
    ludb, rows = data / "ludb", {}
    records = listed(ludb, "TRAIN")
    for fold in range(FOLDS):
        tested = records[fold::FOLDS]
        taught = [record for record in records if record not in tested]
        rows["foveated", fold], recorders = scores(ludb, taught, tested, {})
        own = {name: each.retina.edges for name, each in recorders.items()}
        even = {name: np.rint(np.linspace(e[0], e[-1], len(e))) for name, e in own.items()}
        variants = {
            "uniform": even,
            "learned from uniform": {name: evolve(recorders[name], even[name]) for name in own},
            "learned from foveated": {name: evolve(recorders[name], own[name]) for name in own},
        }
        for name, edges in variants.items():
            rows[name, fold] = scores(ludb, taught, tested, edges)[0]
        print("T_peak, learned from uniform:", *variants["learned from uniform"]["T_peak"])
    show("Mean of the folds", pd.DataFrame(rows).T.groupby(level=0).mean())


if __name__ == "__main__":
    run_parts(__doc__, lattices)
