"""How the memory scales: commits, queries and annotation, fresh against large.

python -m benchmarks.store FOLDER [--shapes N] [--surprises N] [--neo4j FRESH LARGE]

The large memory is synthetic, and needs 5 GB of scratch space. The records are real.
"""

import argparse
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from saccade import migrations
from saccade.memory import portable
from saccade.memory.memory import Memory
from saccade.reading import Request, read_through
from saccade.sources import Choice
from tests.memory import lessons
from tests.memory.documented import documented_queries
from tests.memory.growth import cohort_lesson, grown

COMMITS = 60
RUNS = 7
EXAMPLES = {"recording": "cohort-1", "indicator": "known-1", "subject": "subject-cohort-1"}

Timings = Iterator[tuple[str, float]]


def timed(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return 1000 * (perf_counter() - start)


def commands(address: str, records: Sequence[Path]) -> Timings:
    for record in records:
        for name in ("annotate", "learn"):
            command = [sys.executable, "-m", "saccade", name, record, "--memory", address]
            run = partial(subprocess.run, command, check=True, capture_output=True)
            yield f"`saccade {name}`, whole process", timed(run)


def commits(memory: Memory, records: Sequence[Path], width: int) -> Timings:
    for record in records:
        scene = Choice().open(record.stem, str(record))
        [outcome] = read_through(scene, memory.snapshot(), Request(lesson=True))
        yield "commit of a 10-second record", timed(partial(memory.commit, outcome.lesson))
    for n in range(COMMITS):
        lesson = cohort_lesson(n, 40, width)
        yield "commit of 40 shapes and 200 surprises", timed(partial(memory.commit, lesson))


def measure(address: str, export: Path, records: Sequence[Path], width: int) -> Timings:
    with Memory(address) as memory:
        yield "`import`", timed(lambda: (memory.restore(export), memory.close()))
        yield from commands(address, records[:RUNS])
        yield from commits(memory, records[RUNS : RUNS + COMMITS], width)
        for title, cypher in [*documented_queries().items()] * 3:
            yield title, timed(lambda c=cypher: list(memory.query(c, EXAMPLES).rows))
        yield "`check`", timed(memory.check)
        yield "`export`", timed(partial(memory.export, export))
        yield "`forget`", timed(partial(memory.forget, EXAMPLES["recording"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="10-second WFDB records, such as LUDB's")
    parser.add_argument("--shapes", type=int, default=100_000)
    parser.add_argument("--surprises", type=int, default=1_000_000)
    parser.add_argument("--neo4j", nargs=2, metavar="ADDRESS", help="two empty servers")
    options = parser.parse_args()
    records = sorted(options.folder.glob("*.hea"))
    with TemporaryDirectory() as scratch:
        fresh, large = Path(scratch, "fresh.saccade"), Path(scratch, "large.saccade")
        addresses = options.neo4j or [str(path.with_suffix("")) for path in (fresh, large)]
        with Memory(addresses[0]) as memory:
            width = memory.snapshot().shapes.width or lessons.WIDTH
            memory.export(fresh)
        contents = grown(portable.read(fresh), options.shapes, options.surprises, width)
        portable.write(large, contents, migrations.latest())
        runs = [
            measure(*pair, records, width) for pair in zip(addresses, (fresh, large), strict=True)
        ]
        samples = defaultdict(list)
        # In turns, so that other work on the machine slows both alike.
        for (title, few), (_, many) in zip(*runs, strict=True):
            samples[title].append((few, many))
            print(f"{title}: {few:.1f}, {many:.1f}", file=sys.stderr)
    print("| median | fresh, ms | large, ms | ratio |\n|---|--:|--:|--:|")
    for title, pairs in samples.items():
        few, many = map(median, zip(*pairs, strict=True))
        print(f"| {title} | {few:,.1f} | {many:,.1f} | {many / few:.1f} |")


if __name__ == "__main__":
    main()
