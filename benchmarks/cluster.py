"""Cohorts on real Dask workers: their speed, what they learn, and what the one writer costs.

python -m benchmarks.cluster speed|quality|writer [--repeats N]
"""

import argparse
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pandas as pd
import psutil

import saccade
from benchmarks.common import listed
from benchmarks.daemon_signals import database, put, short_ecg
from benchmarks.scoring import beat_scores, judge_beats, judge_waves, true_waves
from saccade.batch import Batch, run_batch
from saccade.ingest import find_recordings
from saccade.memory.memory import Memory
from saccade.sources import Choice
from tests.cluster.dask_cluster import Cluster
from tests.daemon.served import SACCADE

NO_CHOICE = Choice()
SHORT = 1600


def records(name: str, split: str) -> list[Path]:
    return [database(name) / record for record in listed(database(name), split)]


def batch(
    paths: Sequence[Path],
    memory: Memory,
    learning: bool,
    scheduler: str | None,
    choice=NO_CHOICE,
    table="beats",
) -> Path:
    """A memory that grew from one pointer may find nothing in a recording, which then scores 0."""
    output = Path(memory.address).with_name("table.parquet")
    files = {} if learning else {table: output}
    work = Batch(find_recordings(paths), choice, files, None, "", False, learning, None, scheduler)
    for report in run_batch(work, memory, lambda name, done: None):
        assert report.error is None or choice.leads, report.error
    return output


def new_memory(folder: Path, blank: bool = False) -> Memory:
    (memory := Memory(Path(mkdtemp(dir=folder), "memory"))).create(blank)
    return memory


def speed(folder: Path, repeats: int) -> None:
    """The run is what the command does once Python has started and the memory is open."""
    mitdb, seconds, tables = database("mitdb"), {}, set()

    def timed(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    def command(verb: str, *options: str) -> float:
        own = Path(mkdtemp(dir=folder))
        words = [*SACCADE, verb, mitdb, "--memory", own / "memory", *options]
        words += ["--beats", own / "beats.csv"] if verb == "annotate" else []
        spent = timed(partial(subprocess.run, words, check=True, capture_output=True))
        tables.update(path.read_bytes() for path in own.glob("beats.csv"))
        return spent

    def run(verb: str, scheduler: str | None = None) -> float:
        with new_memory(folder) as memory:
            return timed(partial(batch, [mitdb], memory, verb == "learn", scheduler))

    def best(how: str, workers: int, measure: Callable[..., float], *options: str) -> None:
        for verb in ("annotate", "learn"):
            seconds[verb, how, workers] = min(measure(verb, *options) for _ in range(repeats))

    run("learn")
    best("run", 0, run)
    best("command, --scheduler", 0, command)
    with Cluster(folder, 0) as cluster:
        for workers in (1, 2):
            cluster.add_workers(1)
            run("annotate", cluster.address)
            best("run", workers, run, cluster.address)
            best("command, --scheduler", workers, command, "--scheduler", cluster.address)
            best("command, --jobs", workers, command, "--jobs", str(workers))
    table = pd.Series(seconds).unstack()
    print(table.assign(ratio=table[1] / table[2]).rename(columns={0: "serial"}).round(2))
    print(f"annotate's tables are identical: {len(tables) == 1}")


def nodes(memory: Memory) -> dict[str, int]:
    states = "MATCH (i:Indicator) RETURN i.state <> 'merged', i.role = 'shape', count(*)"
    counts = list(memory.query(states).rows)
    return {
        "indicators": sum(n for _, _, n in counts),
        "without aliases": sum(n for live, _, n in counts if live),
        "shapes": sum(n for live, shape, n in counts if live and shape),
        "surprises": memory.status()["surprises"],
    }


def from_the_starter(folder: Path, scheduler: str | None) -> dict[str, float]:
    with new_memory(folder) as memory:
        batch([*records("mitdb", "DS1"), *records("ludb", "TRAIN")], memory, True, scheduler)
        beats = saccade.annotate(tests := records("mitdb", "DS2"), memory=memory).beats
        scores = beat_scores(judge_beats(database("mitdb"), beats, [r.name for r in tests]))
        tests = records("ludb", "TEST")
        waves = saccade.annotate(tests, each_lead=True, memory=memory).waves
        judged = judge_waves(database("ludb"), waves, [record.name for record in tests])
        wave_f1 = {"wave_f1": judged.scores().loc["mean", "f1"]}
        return scores[["beat_f1", "V_f1", "S_f1"]].to_dict() | wave_f1 | nodes(memory)


def from_one_pointer(folder: Path, scheduler: str | None) -> dict[str, float]:
    """Here learning decides the score: the P and T waves have to be discovered."""
    healthy, tests = records("ludb", "HEALTHY")[:10], records("ludb", "TEST")
    rate_hz, marks = true_waves(healthy[0])
    with new_memory(folder, blank=True) as memory:
        at = marks["i"]["QRS_peak"][2] / rate_hz
        saccade.teach(healthy[0], at=at, name="QRS_peak", leads="i", memory=memory)
        batch(records("ludb", "TRAIN")[:40], memory, True, scheduler, Choice(leads="i"))
        found = """MATCH (:Indicator {name: 'QRS_peak', kind: 'family'})-[c:CONTROL]->(wave)
            WHERE wave.origin = 'discovered' AND wave.kind = 'family' RETURN wave.id, c.offset_ms"""
        offsets = pd.Series(dict(memory.query(found).rows))
        peaks = {"P_peak": -130, "T_peak": 240}
        saccade.label({(offsets - ms).abs().idxmin(): n for n, ms in peaks.items()}, memory=memory)
        waves = pd.read_parquet(batch(tests, memory, False, None, Choice(leads="i"), "waves"))
        scores = judge_waves(database("ludb"), waves, [r.name for r in tests], ["i"]).scores()
        return scores.loc[["QRS_peak", *peaks], "f1"].to_dict() | nodes(memory)


def quality(folder: Path, _: int) -> None:
    with Cluster(folder, 2) as cluster:
        for grow in (from_the_starter, from_one_pointer):
            sides = {"serial": grow(folder, None), "parallel": grow(folder, cluster.address)}
            print(grow.__name__, pd.DataFrame(sides).round(2), sep="\n", flush=True)


def writer(folder: Path, _: int) -> None:
    """Milliseconds of processor time for each recording."""
    (short := folder / "short").mkdir()
    for number in range(SHORT):
        put(short_ecg(number), short)
    with Cluster(folder, 1) as cluster:
        parts = {
            "writer": None,
            "scheduler": cluster.scheduler.pid,
            "worker": cluster.workers[0].pid,
        }

        def clocks() -> pd.Series:
            return pd.Series({k: sum(psutil.Process(p).cpu_times()[:2]) for k, p in parts.items()})

        costs = {}
        with new_memory(folder) as memory:
            batch(records("ludb", "HEALTHY"), memory, True, cluster.address)
        for name, cohort in (("10 s, 12 leads", short), ("30 min, 2 leads", database("mitdb"))):
            count = len(find_recordings([cohort]))
            for verb in ("annotate", "learn"):
                with new_memory(folder) as memory:
                    before = clocks()
                    batch([cohort], memory, verb == "learn", cluster.address)
                    costs[name, verb] = (clocks() - before) * 1000 / count
    table = pd.DataFrame(costs).T
    table["most a second"] = 1000 / table["writer"]
    table["workers that it can feed"] = table["worker"] / table["writer"]
    print(table.round(1).to_string())


def main() -> None:
    measures = {measure.__name__: measure for measure in (speed, quality, writer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--repeats", type=int, default=2, help="of each timing; the best counts")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        measures[options.measure](Path(folder), options.repeats)


if __name__ == "__main__":
    main()
