"""The parse trees of a beat's decisions, as indented bars of log odds."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from saccade.agent.story import Story
from saccade.explain.beat_narrative import claim_of
from saccade.explain.parse_tree import Data
from saccade.explain.phrases import percent, plural
from saccade.explain.pictures import drawing
from saccade.explain.pictures.drawing import FAILED, FAINT, GAZE, INK, MUTED, Frame, marks, words
from saccade.explain.pictures.picture import Picture, Spec

MOST_PARTS = {"lead": 6, "glimpse": 3}
"""Of a node's parts. The others are summed in one row, so that what is shown still adds up."""
WIDTH, ROW, INDENT = 450, 16, 14
NAMES_END, BARS = 250, 150
"""In pixels: where the names give way to the numbers, and the room for the bars."""
_AGREEMENTS: dict[str, tuple[str, Callable[[float], str]]] = {
    "agreement": ("with its control", percent),
    "voters_scatter_ms": ("among voters", "± {:.1f} ms".format),
    "leads_scatter_ms": ("among leads", "± {:.1f} ms".format),
}


def parse_trees(story: Story) -> Picture:
    panels = [_tree(decision) for decision in story["decisions"]]
    title = f"Why beat {story['beat']} was read as it was"
    note = "Log odds: green for, red against. Each row is the sum of those indented under it."
    chart = {"concat": panels, "columns": 2, "spacing": {"row": 8, "column": 30}} | drawing.heading(
        title, [note]
    )
    return Picture.of(chart, title)


def rows_of(part: Data, depth: int = 0) -> Iterator[tuple[int, Data]]:
    """The tree as it is drawn, depth first: the weightiest lead, down to its waves."""
    yield depth, part
    parts = sorted(part.get("parts", []), key=lambda each: -abs(each["log_odds"]))
    if part["kind"] == "composite":
        weightiest, *others = (each for each in parts if each["kind"] == "lead")
        shown = [weightiest | {"name": f"lead {weightiest['name']}"}]
        shown += [*_summed(others, "other lead"), *(e for e in parts if e["kind"] != "lead")]
    else:
        parts.sort(key=lambda each: each["kind"] not in ("glimpse", "wave"))
        most = MOST_PARTS.get(part["kind"], 0)
        shown = [*parts[:most], *_summed(parts[most:], "other")]
    for each in shown:
        yield from rows_of(each, depth + 1)


def _summed(parts: Sequence[Data], noun: str) -> list[Data]:
    if not parts:
        return []
    name = plural(len(parts), noun)
    if len(parts) == 1:
        name = f"{'lead ' * (parts[0]['kind'] == 'lead')}{parts[0]['name']}"
    return [{"name": name, "kind": "rest", "log_odds": sum(each["log_odds"] for each in parts)}]


def _tree(decision: Data) -> Spec:
    rows = list(rows_of(decision["tree"]))
    depth, y = np.array([depth for depth, _ in rows]), -np.arange(len(rows), dtype=np.float64)
    odds = np.array([part["log_odds"] for _, part in rows])
    zero = WIDTH - BARS / 2
    branches = []
    for row in np.flatnonzero(depth):
        parent, x = np.flatnonzero(depth[:row] < depth[row])[-1], (depth[row] - 1) * INDENT + 4
        branches.append(((x, x, x + INDENT - 7), (y[parent] - 0.45, y[row], y[row])))
    quiet = [part["kind"] in ("rest", "prior", "limit") for _, part in rows]
    names = [part["name"] for _, part in rows]
    layers = [
        drawing.lines([*branches, ((zero, zero), (0.5, y[-1] - 0.5))], FAINT, 1),
        words(
            depth * INDENT,
            y,
            names,
            np.where(quiet, MUTED, INK),
            align="left",
            limit=NAMES_END - 30,
        ),
        words(WIDTH - BARS - 8, y, [f"{each:+.2f}" for each in odds], align="right"),
        marks(
            "rect",
            x=zero,
            x2=zero + odds / max(np.abs(odds).max(), 1) * BARS / 2,
            y=y - 0.32,
            y2=y + 0.32,
            color=np.where(odds > 0, GAZE, FAILED),
            opacity=1 - 0.2 * depth,
            tooltip=[_voters(part) for _, part in rows],
        ),
    ]
    table = _positions(decision["positions"], y[-1] - 1.4)
    bottom = y[-1] - 0.5 - (len(decision["positions"]) + 1.4 if table else 0)
    layers += [
        *table,
        words(0, 1.2, claim_of(decision), align="left", fontWeight="bold", fontSize=12),
    ]
    return Frame((0, WIDTH), (bottom, 2.4), WIDTH, ROW * (2.4 - bottom)).panel(layers)


def _voters(part: Data) -> str:
    votes = [
        f"{each['indicator']} said {each['log_odds']:+.1f} with weight {each['weight']:.2f}"
        for each in part.get("voters", ())
    ]
    return "; ".join(votes) or str(part["name"])


def _positions(positions: Sequence[Data], top: float) -> list[Spec]:
    """A small table of how well all concerned agree on where each part lies."""
    if not positions:
        return []
    y = top - np.arange(len(positions) + 1)
    names = ["agreement on place", *(each["landmark"] for each in positions)]
    layers = [words(0, y, names, MUTED, align="left", limit=NAMES_END / 2)]
    for x, (key, (title, said)) in zip(
        np.linspace(NAMES_END, WIDTH, 3), _AGREEMENTS.items(), strict=True
    ):
        cells = [title, *("" if each[key] is None else said(each[key]) for each in positions)]
        layers.append(words(x, y, cells, MUTED, align="right"))
    return layers
