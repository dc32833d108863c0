"""Speed beside the peers, in one run and on one core.

python -m benchmarks.speed DATA [PART...]
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import edfio
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import saccade
from benchmarks import peers
from benchmarks.common import (
    MITDB_HZ,
    cost_of,
    holter,
    listed,
    paths,
    run_parts,
    samples_of,
    scratch_memory,
    show,
)
from benchmarks.scoring import true_waves

LUDB_HZ = 500
NEUROKIT_SCRIPT = """
import sys, wfdb
from benchmarks.peers import neurokit_table
record = wfdb.read_record(sys.argv[1], layout="uniform").to_physical()
for signal in record.signals.values.T:
    neurokit_table(signal, wfdb.read_header(sys.argv[1]).fs).to_csv(sys.argv[2], mode="a")
"""


def best_ms(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return 1000 * min(times)


def both_tables(signal: np.ndarray, rate_hz: float, memory: saccade.Memory) -> object:
    result = saccade.annotate(signal, rate_hz, memory=memory)
    return result.waves, result.beats


def compared(rows: dict[str, tuple[float, float]], peer: str) -> pd.DataFrame:
    table = pd.DataFrame(rows, ["Saccade", peer]).T
    return table.assign(times=table[peer] / table["Saccade"])


def leads(data: Path) -> None:
    waves, beats = {}, {}
    with saccade.Memory() as memory:
        for record in listed(data / "mitdb", "DS2"):
            signal = samples_of(data / "mitdb" / record)
            waves[record] = (
                best_ms(partial(both_tables, signal, MITDB_HZ, memory)),
                best_ms(partial(peers.neurokit_waves, signal, MITDB_HZ)),
            )
            beats[record] = (
                best_ms(partial(saccade.find_peaks, signal, MITDB_HZ, memory=memory)),
                best_ms(partial(peers.sleepecg_peaks, signal, MITDB_HZ)),
            )
    summary = ["median", "min", "max"]
    show("A 30-minute lead of DS2, ms", compared(waves, "NeuroKit2").agg(summary))
    show("Its beats only, ms", compared(beats, "sleepecg").agg(summary))


def bulk(data: Path) -> None:
    records = paths(data / "ludb", listed(data / "ludb", "TEST"))
    signals = [np.array([samples_of(r, lead) for lead in true_waves(r)[1]]).T for r in records]
    with saccade.Memory() as memory:
        ours = best_ms(lambda: [both_tables(signal, LUDB_HZ, memory) for signal in signals])
    theirs = best_ms(lambda: [peers.neurokit_waves(x, LUDB_HZ) for s in signals for x in s.T])
    rows = {"each": (ours / len(signals), theirs / len(signals))}
    show("10-second 12-lead records, ms", compared(rows, "NeuroKit2"))


def processes(data: Path) -> None:
    rows = {}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        out = ["--waves", folder / "waves.csv", "--beats", folder / "beats.csv"]
        records = {"10 s, 12 leads": data / "ludb/1", "24 hours": holter(data / "mitdb", folder)}
        for title, record in records.items():
            costs = {
                command: min(
                    (
                        cost_of("-m", "saccade", command, record, *out, "--memory", memory)
                        for memory in _fresh(folder, command + title)
                    ),
                    key=lambda cost: cost.seconds,
                )
                for command in ("annotate", "learn")
            }
            costs["NeuroKit2"] = cost_of("-c", NEUROKIT_SCRIPT, record, folder / "peer.csv")
            rows |= {(title, name): vars(cost) for name, cost in costs.items()}
        rows["--help", ""] = vars(cost_of("-m", "saccade", "--help"))
    show("Whole processes", pd.DataFrame(rows).T)


def _fresh(folder: Path, name: str) -> list[Path]:
    memories = [folder / f"{name}{run}" for run in range(3)]
    for memory in memories:
        cost_of("-m", "saccade", "init", "--memory", memory)
    return memories


def learning(data: Path) -> None:
    rows = {}
    for title, database, name in (("DS2", "mitdb", "DS2"), ("LUDB TEST", "ludb", "TEST")):
        records = paths(data / database, listed(data / database, name))
        with scratch_memory() as memory:
            annotating = best_ms(partial(saccade.annotate, records, memory=memory), 2)
            learned = best_ms(partial(saccade.learn, records, memory=memory), 1)
        rows[title] = {"annotate": annotating / len(records), "learn": learned / len(records)}
    show("In-process, from files, ms a record", pd.DataFrame(rows).T)


def length(data: Path) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        day, days = (holter(data / "mitdb", folder, count) for count in (1, 10))
        signal = samples_of(day)
        signal = signal[: len(signal) // MITDB_HZ * MITDB_HZ]
        lead = edfio.EdfSignal(signal, MITDB_HZ, label="ECG", physical_dimension="mV")
        edfio.Edf([lead]).write(folder / "day.edf")
        rows = {
            path.name: vars(cost_of("-m", "saccade", "learn", path, "--memory", f"{path}-memory"))
            for path in (day, folder / "day.edf", days)
        }
    show("`learn`, whole process", pd.DataFrame(rows).T)


def first(data: Path) -> None:
    with TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        cost = cost_of("-m", "saccade", "annotate", data / "ludb/1")
        del os.environ["NUMBA_CACHE_DIR"]
    print(f"\nThe first run after installing, which compiles: {cost.seconds:.0f} s")


if __name__ == "__main__":
    with threadpool_limits(1):
        run_parts(__doc__, leads, bulk, processes, learning, length, first)
