"""What several benchmarks need."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import saccade
from saccade.ingest import open_scene

MITDB_HZ = 360


@contextmanager
def scratch_memory(blank: bool = False) -> Iterator[saccade.Memory]:
    with TemporaryDirectory() as folder, saccade.Memory(f"{folder}/memory") as memory:
        memory.create(blank=blank)
        yield memory


def listed(database: Path, name: str) -> list[str]:
    return (database / name).read_text().split()


def paths(database: Path, records: Sequence[str]) -> list[Path]:
    return [database / record for record in records]


def samples_of(record: Path, lead: str | int = 0) -> np.ndarray:
    chunks = open_scene(record, leads=[lead]).chunks()
    return np.concatenate([chunk[0] for chunk in chunks], dtype=np.float64)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def cost_of(*arguments: object) -> Cost:
    """Of a whole Python process. A small launcher starts it, so that it inherits no pages."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, text=True)
    if ran.returncode:
        raise RuntimeError(ran.stderr)
    seconds, kilobytes = map(float, ran.stdout.split())
    return Cost(seconds, kilobytes / 1024)


_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def holter(mitdb: Path, folder: Path, days: int = 1) -> Path:
    """The first lead of all 48 records end to end, once for each day, as a WFDB record."""
    name, count = f"holter{days}", 0
    with (folder / f"{name}.dat").open("wb") as file:
        for record in listed(mitdb, "RECORDS") * days:
            counts = np.rint(200 * samples_of(mitdb / record)).astype("<i2")
            count += file.write(counts.tobytes()) // 2
    lines = [f"{name} 1 {MITDB_HZ} {count}", f"{name}.dat 16 200/mV 16 0 0 0 0 MLII"]
    (folder / f"{name}.hea").write_text("\n".join(lines) + "\n")
    return folder / name


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(2).to_string(na_rep='')}", flush=True)


def run_parts(description: str | None, *parts: Callable[[Path], None]) -> None:
    """The command line of a benchmark: the data folder, and which of its parts to run."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(named), default=list(named))
    arguments = parser.parse_args()
    with TemporaryDirectory() as nowhere:
        os.environ["SACCADE_MEMORY"] = f"{nowhere}/starter"  # and never the user's own memory
        for name in arguments.parts:
            named[name](arguments.data)
