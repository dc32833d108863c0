"""The memory's prototypes as waveforms, with their examples and their modes of variation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from saccade.agent.arrays import Doubles, Floats
from saccade.explain.phrases import percent, plural, short_id
from saccade.explain.pictures import drawing
from saccade.explain.pictures.drawing import (
    EXPECTED,
    FAILED,
    FAINT,
    GAZE,
    INK,
    MUTED,
    PROTOTYPE,
    WIDTH,
    Curve,
    Frame,
    marks,
    words,
)
from saccade.explain.pictures.picture import Picture, Spec
from saccade.explain.waveforms import Waveforms, glimpsed, modes, outlined, steps_seen
from saccade.memory.bank import Bank
from saccade.memory.graph import Indicator
from saccade.memory.plan import Plan, Step

MODES = 3
SWEEP = {-2: PROTOTYPE, -1: "#9cc1ea", 1: "#f1cf91", 2: EXPECTED, 0: INK}
"""Standard deviations along a mode, and their colours."""
EXAMPLE = "#aab3be"
FEWEST_EXAMPLES = 4
MOST_PROTOTYPES = 400
FOVEA = 0.5
"""The share of a retina's reach that is drawn. Further out, its cells are too coarse to read."""
GAP, CAPTION = 8, 16
SWEEP_NOTE = "A mode is swept from -2 (blue) to +2 (amber) standard deviations."


@dataclass(frozen=True, eq=False)
class Tile:
    caption: str
    ticks: Doubles
    curves: Sequence[tuple[str, Doubles]] = field(default_factory=list)
    """Colours and levels, the last on top."""
    note: str = ""


def tiled(tiles: Sequence[Tile | None], columns: int, height: int) -> Spec:
    """Each tile has its own gain. An upright line marks the gaze."""
    width, pitch = (WIDTH + GAP) / columns - GAP, height + CAPTION + GAP
    placed = [
        (i % columns * (width + GAP), -(i // columns) * pitch, t) for i, t in enumerate(tiles) if t
    ]
    curves: dict[str, list[Curve]] = {FAINT: []}
    for left, top, tile in placed:
        inside = (left + 4, left + width - 4)
        x, gaze = (np.interp(at, tile.ticks[[0, -1]], inside) for at in (tile.ticks, 0))
        curves[FAINT].append(((gaze, gaze), (top - CAPTION, top - CAPTION - height)))
        levels = np.array([each for _, each in tile.curves])
        heights = (levels - levels.min()) / (np.ptp(levels) or 1) * (height - 10)
        for (colour, _), y in zip(tile.curves, heights, strict=True):
            curves.setdefault(colour, []).append(
                (x.round(1), (top - CAPTION - height + 5 + y).round(1))
            )
    x, y = np.array([(left, top) for left, top, _ in placed], np.float64).T
    notes = [tile.note or tile.caption for *_, tile in placed]
    style = {"color": "#f5f7fa", "cornerRadius": 4}
    layers = [
        marks(
            "rect", style, x=x, x2=x + width, y=y - CAPTION, y2=y - CAPTION - height, tooltip=notes
        ),
        *(
            drawing.lines(curves[colour], colour, 0.7 if colour in (FAINT, EXAMPLE) else 1.5)
            for colour in sorted(
                curves, key=lambda each: (each != FAINT, each != EXAMPLE, each == INK)
            )
        ),
        words(
            x,
            y - 8,
            [tile.caption for *_, tile in placed],
            MUTED,
            align="left",
            limit=width,
            fontSize=10,
        ),
    ]
    bottom = y.min() - CAPTION - height
    return Frame((0, WIDTH), (bottom, 0), WIDTH, -bottom).panel(layers)


def _variation(
    first: Tile, vectors: Floats, weights: Doubles, drawn: Callable[[Doubles], Waveforms]
) -> list[Tile | None]:
    """One row: a tile, and the modes of the vectors, each swept with the others held still."""
    tiles: list[Tile | None] = [first]
    if len(vectors) >= FEWEST_EXAMPLES:
        mean = weights @ vectors / weights.sum()
        for number, (share, direction) in enumerate(modes(vectors, weights, MODES), 1):
            swept = drawn(mean + np.outer(list(SWEEP), direction))
            curves = list(zip(SWEEP.values(), swept.levels, strict=True))
            tiles.append(
                Tile(f"mode {number}: {percent(share)} of the variance", swept.ticks, curves)
            )
    return tiles + [None] * (MODES + 1 - len(tiles))


def _among(caption: str, forms: Waveforms) -> Tile:
    """The first waveform over the others."""
    examples = [(EXAMPLE, levels) for levels in forms.levels[1:]]
    return Tile(caption, forms.ticks, [*examples, (INK, forms.levels[0])])


def _reach(forms: Waveforms, plan: Plan) -> str:
    first, last = forms.ticks[[0, -1]] * 1000 / plan.rate_hz
    return f"Tiles span {first:.0f} to {last:+.0f} ms."


def shape_row(plan: Plan, caption: str, outline: Floats, examples: Floats) -> list[Tile | None]:
    root = plan.steps[0].family
    examples = examples.reshape(-1, len(outline))
    first = _among(caption, outlined(root, np.r_[outline[None], examples]))
    return _variation(first, examples, np.ones(len(examples)), lambda each: outlined(root, each))


def shapes_picture(plan: Plan, shapes: Sequence[tuple[str, Floats, Floats]]) -> Picture:
    """Each is a caption, an outline and examples. One with modes gets a row, and others a tile."""
    rows = [shape_row(plan, *shape) for shape in shapes]
    tiles = [tile for row in rows if row[1] for tile in row] + [
        row[0] for row in rows if not row[1]
    ]
    reach = _reach(outlined(plan.steps[0].family, shapes[0][1][None]), plan)
    note = f"Black: the prototype. Grey: examples. {SWEEP_NOTE} {reach}"
    chart = tiled(tiles, MODES + 1, 96) | drawing.heading("Shapes", [note])
    return Picture.of(chart, "The shapes, with their examples and modes of variation")


def family_picture(plan: Plan, step: Step) -> Picture:
    """A landmark's prototypes, each as the average of the glimpses that it won in teaching."""
    family, bank = step.family, step.bank
    vectors = np.array([voter.vector for voter in bank.voters])
    counts = np.array([voter.count for voter in bank.voters], np.float64)
    opinions = np.einsum("vi,vi->v", bank.raw_readouts[:, 0], vectors)
    shows_it = opinions > 0 if step.parent < 0 or step.searched else np.ones(len(counts), np.bool_)
    order = np.lexsort((-counts, ~shows_it))[:MOST_PROTOTYPES]

    def drawn(glimpses: Floats | Doubles) -> Waveforms:
        return glimpsed(family, glimpses).middle(FOVEA)

    forms = drawn(vectors)
    tiles = [
        Tile(
            f"{short_id(bank.voters[row].id)} · {counts[row]:,.0f}",
            forms.ticks,
            [(PROTOTYPE if shows_it[row] else MUTED, forms.levels[row])],
            f"{bank.voters[row].id}: won {plural(int(counts[row]), 'glimpse')} in teaching",
        )
        for row in order
    ]
    kin = order[: max(shows_it.sum(), 1)]
    first = _among("the commonest, over the others", Waveforms(forms.ticks, forms.levels[kin]))
    row = _variation(first, vectors[kin, : steps_seen(family)], counts[kin], drawn)
    against = "" if shows_it.all() else " Grey ones vote against: they stand for what it is not."
    panels = [
        tiled(row, MODES + 1, 96)
        | drawing.heading(family.name, [f"{SWEEP_NOTE} {_reach(forms, plan)}"]),
        tiled(tiles, 10, 44)
        | drawing.heading(
            plural(len(counts), "prototype"),
            [f"With its id and the glimpses that it won.{against}"],
        ),
    ]
    return Picture.of(drawing.stacked(panels, 14), f"The prototypes of {family.name}")


def composite_picture(plan: Plan, composite: Indicator) -> Picture:
    """A discovered composite: the commonest prototype of each part, where its controls put it."""
    layers, ms = [], 1000 / plan.rate_hz
    ranges = []
    for index in (plan.index(key) for key in composite.settings["landmarks"]):
        if index is not None:
            step = plan.steps[index]
            readouts = zip(step.bank.voters, step.bank.raw_readouts[:, 0], strict=True)
            voter = max(readouts, key=lambda each: (each[1] @ each[0].vector > 0, each[0].count))[0]
            form = glimpsed(step.family, voter.vector[None]).middle(FOVEA / 2)
            x, y = (plan.offsets[index] + form.ticks) * ms, form.levels[0]
            layers.append(drawing.lines([(x, y)], PROTOTYPE, 1.6))
            layers.append(words(plan.offsets[index] * ms, y.max(), step.family.name, dy=-9))
            ranges += [(x.min(), y.min()), (x.max(), y.max())]
    (left, low), (right, high) = np.min(ranges, axis=0), np.max(ranges, axis=0)
    frame = Frame((left, right), (low, high + 0.15 * (high - low)), WIDTH, 130, "ms from the root")
    return Picture.of(frame.panel(layers) | drawing.heading(composite.name), composite.name)


def weights_picture(bank: Bank) -> Picture:
    """A context or classes composite has no waveform: this is what each of its inputs weighs."""
    settings = bank.owner.settings
    inputs, outputs = settings["inputs"], settings.get("classes", ["for it being there"])
    counts = np.array([voter.count for voter in bank.voters], np.float64)
    readouts = bank.readouts[:, :, : len(inputs)].astype(np.float64)
    mean = np.tensordot(counts / counts.sum(), readouts, 1)
    left, y = 180, -np.arange(len(inputs), dtype=np.float64)
    room = (WIDTH - left) / len(outputs)
    zeros, scale = (
        left + room * (np.arange(len(outputs)) + 0.5),
        0.46 * room / np.abs(readouts).max(),
    )
    starts, rows = np.repeat(zeros, len(inputs)), np.tile(y, len(outputs))
    dots = (zeros[:, None] + scale * readouts).ravel().round()
    layers = [
        drawing.lines([((zero, zero), (0.5, y[-1] - 0.5)) for zero in zeros], FAINT, 1),
        marks(
            "rect",
            x=starts,
            x2=starts + scale * mean.ravel(),
            y=rows - 0.33,
            y2=rows + 0.33,
            color=np.where(mean.ravel() > 0, GAZE, FAILED),
            tooltip=[f"{each:+.2f}" for each in mean.ravel()],
        ),
        drawing.lines(
            (
                ((x, x), (r - 0.2, r + 0.2))
                for x, r in zip(dots, np.tile(rows, len(counts)), strict=True)
            ),
            INK,
            0.6,
            opacity=0.45,
        ),
        words(left - 8, y, inputs, align="right"),
        words(zeros, 1.1, outputs, fontWeight="bold"),
    ]
    frame = Frame((0, WIDTH), (y[-1] - 0.5, 1.6), WIDTH, 15 * (len(inputs) + 1))
    note = (
        "Log odds for one standard deviation more of each input: green for, red against. "
        f"Bars: the mean of {plural(len(counts), 'prototype')}. Ticks: each one."
    )
    return Picture.of(
        frame.panel(layers) | drawing.heading(bank.owner.name, [note]), bank.owner.name
    )
