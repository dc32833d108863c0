"""A synthetic memory of any size, and synthetic lessons to add to it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from saccade.memory import rows
from saccade.memory.graph import Floats, Json, Lesson
from saccade.migrations.schema import Contents, Row
from tests.memory import lessons

SURPRISES_EACH = 100
"""A recording's share of the surprises."""

TARGETS = ("QRS_on", "QRS_off", "P_peak", "T_peak")
"""The landmarks to which the starter's walk gives a shape controls."""

STORY_BYTES = 2000


def story(seed: int) -> str:
    return json.dumps(np.random.default_rng(seed).random(STORY_BYTES // 8).round(4).tolist())


def grown(
    base: Contents, shapes: int, surprises: int, width: int, like: Json | None = None
) -> Contents:
    """`base` plus established shapes, each with its controls, and recordings that saw them.

    With a real story to be `like`, the surprises can be narrated.
    """
    count = max(surprises // SURPRISES_EACH, 1)
    stories = [rows.text({**(like or {}), "told": story(seed)}) for seed in range(1000)]

    def born(r: int) -> range:
        return range(r, shapes, count)

    def shape(n: int, r: int) -> Row:
        node = lessons.shape(f"shape-{n}", lessons.vector(n, width), f"rec-{r}")
        return rows.indicator_row(node) | {"state": "established", "count": 5}

    def controls(r: int) -> list[Row]:
        return [
            rows.control_row(lessons.control(f"shape-{n}", name, 5, lessons.OFFSETS_MS[name]))
            for n in born(r)
            for name in TARGETS
        ]

    def edges(pairs: Iterator[tuple[str, str]], **values: object) -> list[Row]:
        return [{"source": source, "target": target, **values} for source, target in pairs]

    def own(r: int) -> list[str]:
        return [f"surprise-{r}-{n}" for n in range(SURPRISES_EACH)]

    additions: dict[str, Callable[[int], list[Row]]] = {
        "Indicator": lambda r: [shape(n, r) for n in born(r)],
        "Recording": lambda r: [
            rows.recording_row(replace(lessons.recording(str(r)), name=f"grown {r}"), r + 1)
        ],
        "Surprise": lambda r: [
            {
                "id": key,
                "bits": (r * 7919 + n * 104729) % 99991 / 1000,
                "seconds": float(n),
                "lead": "II",
                "story": stories[(r * 37 + n) % len(stories)].replace("told", key),
            }
            for n, key in enumerate(own(r))
        ],
        "SaccadeLedger": lambda r: [
            {"id": f"rec-{r}", "trials": rows.packed_trials([]), "beats": bytes(5000)}
        ],
        "SaccadeCounter": lambda r: [] if r else [{"id": "learned", "total": count}],
        "CONTROL": controls,
        "VARIANT_OF": lambda r: edges((f"shape-{n}", "QRS_peak") for n in born(r)),
        "FIRED_IN": lambda r: edges(
            ((f"shape-{n}", f"rec-{r}") for n in born(r)), count=5, vector=bytes(4 * width)
        ),
        "SEEN_IN": lambda r: edges((key, f"rec-{r}") for key in own(r)),
        "EXPECTED": lambda r: edges((key, "QRS_peak") for key in own(r)),
        "SPAWNED": lambda r: edges(zip(own(r), (f"shape-{n}" for n in born(r)), strict=False)),
    }

    def pages(name: str) -> Iterator[list[Row]]:
        yield from base(name)
        if name in additions:
            for start in range(0, count, 100):
                own_rows = map(additions[name], range(start, min(start + 100, count)))
                yield [row for some in own_rows for row in some]

    return pages


def cohort_lesson(n: int, size: int, width: int) -> Lesson:
    """`size` shapes, a fifth of them new, and five surprises for each."""

    def glimpse(seed: int) -> Floats:
        return lessons.vector(10**9 + seed, width)

    known = {f"known-{k}": (glimpse(k), 5) for k in range(size - size // 5)}
    new = {
        f"new-{size}-{n}-{k}": (glimpse(1000 * (100 * size + n) + k), 2) for k in range(size // 5)
    }
    beats = np.random.default_rng(n).bytes(1250 * size)
    first = n == 0
    lesson = lessons.lesson(
        f"cohort-{n}",
        new | known if first else new,
        None if first else known,
        surprises=5 * size - len(new),
        beats=beats,
        story=story(n),
    )
    controls = [edge for edge in lesson.graph.controls if edge.target in TARGETS]
    return replace(lesson, graph=replace(lesson.graph, controls=controls))
