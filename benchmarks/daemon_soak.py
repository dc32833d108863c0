"""One daemon learns 1,000 hours of varied signal from a watched folder.

python -m benchmarks.daemon_soak [--hours N]

Each round is every MIT-BIH record twice, varied afresh, and then a rest in which the daemon
consolidates. After every fourth the memory is checked and backed up. Two rounds are the warm-up.
At the end it takes turns on the same files with a new daemon, so that whatever else the machine is
doing slows both alike.
"""

import argparse
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.daemon_signals import put, varied
from saccade.daemon.shared import SharedMemory
from tests.daemon.served import Served, until

ROUND = 96
WARM_UP = 2
TURN = 12
TURNS = 8
HOURS_EACH = 0.5


class Soaked(Served):
    def __init__(self, folder: Path) -> None:
        (watched := folder / "watched").mkdir(parents=True)
        super().__init__(folder / "memory", "--watch", watched, "--settle", 0, "--idle", 2)
        self._folder = folder

    def processes(self) -> list[psutil.Process]:
        """The daemon, then its children."""
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children()]

    def resident_mb(self) -> list[float]:
        return [process.memory_info().rss / 1e6 for process in self.processes()]

    def cost(self, numbers: range) -> np.ndarray:
        """The seconds that these files take, by the clock and of the processor."""
        (staged := self._folder / "staged").mkdir()
        for number in numbers:
            put(varied(number), staged)
        before = self._clocks()
        staged = staged.rename(self._folder / "watched" / str(numbers.start))
        while not self._is_done(f"v{numbers[-1]:05}"):
            time.sleep(0.1)
        spent = self._clocks() - before
        shutil.rmtree(staged)
        return spent

    def has_rested(self) -> bool:
        events = [event["event"] for event in self.events()]
        return "consolidated" in events[len(events) - events[::-1].index("learned") :]

    def _clocks(self) -> np.ndarray:
        cpu_s = sum(sum(process.cpu_times()[:2]) for process in self.processes())
        return np.array([time.perf_counter(), cpu_s])

    def _is_done(self, name: str) -> bool:
        latest = self.get("/jobs", limit=1)
        return any(j["name"] == name and j["state"] not in ("waiting", "queued") for j in latest)


def soak(daemon: Soaked, rounds: int) -> None:
    resident = []
    for turn in range(rounds):
        speeds = ROUND * HOURS_EACH / daemon.cost(range(turn * ROUND, (turn + 1) * ROUND))
        working = daemon.resident_mb()
        until(daemon.has_rested)
        resident.append([sum(working), working[0], sum(daemon.resident_mb())])
        with SharedMemory(daemon.home) as memory:
            if turn % 4 == 1:
                assert memory.check() == []
                memory.backup()
            status = memory.status()
        disk_mb = sum(path.stat().st_size for path in daemon.home.iterdir()) / 1e6
        print(
            f"{status['seconds'] / 3600:4.0f} h: {speeds[0]:.2f} h/s, {speeds[1]:.2f} h/CPU-s, "
            + "{:.0f} MB resident ({:.0f} without the walker, {:.0f} at rest), ".format(
                *resident[-1]
            )
            + f"{disk_mb:.0f} MB on disk, {status['indicators']} indicators",
            flush=True,
        )
    warm, end = resident[WARM_UP - 1], resident[-1]
    print(f"jobs: {status['daemon']['jobs']}")
    print("resident: {:+.1%} ({:+.1%}, {:+.1%})".format(*np.divide(end, warm) - 1))


def race(old: Soaked, new: Soaked, first: int) -> None:
    turns = [range(at, at + TURN) for at in range(first, first + (TURNS + 1) * TURN, TURN)]
    new.cost(turns[0])
    costs = sum(np.array([daemon.cost(turn) for daemon in (new, old)]) for turn in turns[1:])
    for unit, (fresh, aged) in zip(
        ("h/s", "h/CPU-s"), TURNS * TURN * HOURS_EACH / costs.T, strict=True
    ):
        print(f"{unit}: new {fresh:.2f}, soaked {aged:.2f}, {aged / fresh - 1:+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=1000)
    rounds = int(np.ceil(parser.parse_args().hours / HOURS_EACH / ROUND))
    with TemporaryDirectory() as folder, Soaked(Path(folder, "old")) as old:
        soak(old, rounds)
        with Soaked(Path(folder, "new")) as new:
            race(old, new, rounds * ROUND)


if __name__ == "__main__":
    main()
