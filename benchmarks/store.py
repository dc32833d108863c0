"""How the memory scales: commits, queries and annotation, fresh against large.

python -m benchmarks.store [--shapes N] [--surprises N] [--record PATH] [--neo4j ADDRESS]
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from saccade import migrations
from saccade.memory import portable, rows
from saccade.memory.graph import Floats, Lesson
from saccade.memory.memory import Memory
from saccade.migrations.schema import Contents, Row
from tests.memory import lessons
from tests.memory.documented import documented_queries

SURPRISES_EACH = 100
"""A recording's share of the surprises."""

TARGETS = ("QRS_on", "QRS_off", "P_peak", "T_peak")
"""The landmarks to which the starter's walk gives a shape controls."""

STORY_BYTES = 2000
COMMITS = 60


def story(seed: int) -> str:
    return json.dumps(np.random.default_rng(seed).random(STORY_BYTES // 8).round(4).tolist())


def grown(base: Contents, shapes: int, surprises: int, width: int) -> Contents:
    """`base` plus established shapes, each with its controls, and recordings that saw them."""
    count = max(surprises // SURPRISES_EACH, 1)
    stories = [rows.text({"told": story(seed)}) for seed in range(1000)]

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
        "Recording": lambda r: [rows.recording_row(lessons.recording(str(r)), r + 1)],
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
        f"cohort-{size}-{n}",
        new | known if first else new,
        None if first else known,
        surprises=5 * size - len(new),
        beats=beats,
        story=story(n),
    )
    controls = [edge for edge in lesson.graph.controls if edge.target in TARGETS]
    return replace(lesson, graph=replace(lesson.graph, controls=controls))


def timed(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return 1000 * (perf_counter() - start)


def measure(address: str, width: int, record: Path | None) -> dict[str, float]:
    figures = {}
    with Memory(address) as memory:
        figures["first snapshot, from the graph"] = timed(memory.snapshot)
        for size in (5, 40):
            batch = [cohort_lesson(n, size, width) for n in range(COMMITS)]
            times = [timed(partial(memory.commit, lesson)) for lesson in batch]
            figures[f"commit of {size} shapes, median"] = median(times)
            figures[f"commit of {size} shapes, mean"] = sum(times) / len(times)
        examples = {"recording": "cohort-40-1", "indicator": "known-1"}
        examples |= {"subject": "subject-cohort-40-1"}
        for title, cypher in documented_queries().items():
            figures[title] = timed(lambda c=cypher: list(memory.query(c, examples).rows))
        recall = partial(memory.snapshot().shapes.recall, np.zeros((9, width), np.float32))
        figures["recall of one beat's shape"] = median(timed(recall) for _ in range(9))
        figures["check"] = timed(memory.check)
        figures["close"] = timed(memory.close)
    with Memory(address) as memory:
        figures["snapshot, from the cache"] = timed(memory.snapshot)
    if record:
        with TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "saccade", "annotate"]
            command += [str(record), "--memory", address, "--beats", f"{folder}/beats.csv"]
            run = partial(subprocess.run, command, check=True, capture_output=True)
            figures["saccade annotate, with start-up"] = median(timed(run) for _ in range(5))
    with Memory(address) as memory:
        figures["forget"] = timed(partial(memory.forget, "cohort-40-1"))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=100_000)
    parser.add_argument("--surprises", type=int, default=1_000_000)
    parser.add_argument("--record", type=Path, help="a 10-second record to annotate")
    parser.add_argument("--neo4j", help="a scratch server, whose memory is REPLACED")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Memory(folder / "base") as memory:
            width = memory.snapshot().shapes.width or lessons.WIDTH
            memory.export(folder / "fresh.saccade")
        large = grown(
            portable.read(folder / "fresh.saccade"), options.shapes, options.surprises, width
        )
        portable.write(folder / "large.saccade", large, migrations.latest())
        columns = []
        for name in ("fresh", "large"):
            address = options.neo4j or str(folder / name)
            with Memory(address) as memory:
                load = timed(partial(memory.restore, folder / f"{name}.saccade", replace=True))
            columns.append({"import": load} | measure(address, width, options.record))
    print("| | fresh, ms | large, ms |\n|---|--:|--:|")
    for title in columns[0]:
        print(f"| {title} | {columns[0][title]:,.1f} | {columns[1][title]:,.1f} |")


if __name__ == "__main__":
    main()
