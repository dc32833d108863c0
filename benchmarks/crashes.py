"""Kills `saccade learn` at random moments, fills its disk, and restarts Neo4j under it.

python -m benchmarks.crashes FOLDER [--kills N] [--restarts N] [--small-disk FOLDER]

Every interrupted memory is compared with one that learned the same records undisturbed.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from saccade.memory.embedded import SPARE_BYTES, TORN_LOG
from saccade.memory.memory import Memory
from tests.memory.probes import exported
from tests.memory.server import PASSWORD, Server

RECORDS = 60
BATCH = 10
"""Records to a run of `learn`: few, so that kills also land on opening and closing."""


def learning(records: Sequence[Path], address: Path | str) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "saccade", "learn", *map(str, records)]
    return subprocess.Popen([*command, "--memory", str(address)], stderr=subprocess.PIPE, text=True)


def acknowledged(lines: Iterable[str]) -> set[str]:
    return {line.partition(":")[0] for line in lines if " beat" in line and "surprise" in line}


def contents(memory: Memory) -> dict[str, object]:
    """All that the memory holds of each recording, by name."""
    listed = list(memory.query("MATCH (r:Recording) RETURN r.id, r.name").rows)
    return {
        name: (
            memory.recording(key),
            repr(memory.surprises(key)),
            [(one.indicator, one.count, one.vector.tobytes()) for one in memory.firings(key)],
        )
        for key, name in listed
    }


@dataclass(frozen=True)
class Undisturbed:
    records: Sequence[Path]
    contents: dict[str, object]
    export: bytes
    batch_s: float
    """From the first acknowledgement of a run to its last."""
    closing_s: float

    @classmethod
    def of(cls, records: Sequence[Path], folder: Path) -> "Undisturbed":
        times = []
        for start in range(0, len(records), BATCH):
            with learning(records[start : start + BATCH], folder) as process:
                heard = [(time.perf_counter(), line) for line in process.stderr]
            assert process.returncode == 0, heard
            times.append((heard[-1][0] - heard[0][0], time.perf_counter() - heard[-1][0]))
        with Memory(folder) as memory:
            return cls(
                records, contents(memory), exported(memory), *map(min, zip(*times, strict=True))
            )

    def remaining(self, address: Path | str, promised: set[str]) -> list[Path]:
        """Verify an interrupted memory, and list the records that it has yet to learn."""
        with Memory(address) as memory:
            assert (faults := memory.check()) == [], faults
            held = contents(memory)
            assert promised <= set(held), f"lost {promised - set(held)}"
            assert all(held[name] == self.contents[name] for name in held), "a recording differs"
            left = [record for record in self.records if record.stem not in held]
            assert left or exported(memory) == self.export, "the finished memory differs"
        return left


def await_lock(process: subprocess.Popen[str]) -> None:
    """Or its end, since a busy machine may not look while the lock is held."""
    with suppress(psutil.Error):
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            if any(file.path.endswith("saccade.lock") for file in watched.open_files()):
                return
            time.sleep(0.005)


def kills(reference: Undisturbed, scratch: Path, wanted: int) -> Counter[str]:
    moments, seen = random.Random(0), Counter[str]()
    folder, copy = scratch / "killed", scratch / "copy"
    left, promised = list(reference.records), set[str]()
    while seen["kills"] < wanted:
        phase = moments.choice(["opening", "learning", "learning", "closing"])
        with learning(left[:BATCH], folder) as process:
            # Most of a run is start-up, which touches nothing, so the clock starts after it.
            if phase == "opening":
                await_lock(process)
            count = {"opening": 0, "learning": 1, "closing": len(left[:BATCH])}[phase]
            lines = [process.stderr.readline() for _ in range(count)]
            span_s = reference.batch_s if phase == "learning" else reference.closing_s / 2
            time.sleep(moments.uniform(0, span_s))
            process.kill()
            promised |= acknowledged([*lines, *process.stderr])
        assert process.returncode in (0, -9)
        if process.returncode:
            seen.update(["kills", f"while {phase}"])
        seen["with a log to replay"] += any(folder.glob("*.wal"))
        # A copy is verified, so that the next run has to recover too, and may be killed doing so.
        shutil.copytree(folder, copy)
        (copy / TORN_LOG).unlink(missing_ok=True)
        left = reference.remaining(copy, promised)
        seen["with a torn log"] += (copy / TORN_LOG).exists()
        shutil.rmtree(copy)
        if not left:
            seen["finished memories, identical"] += 1
            shutil.rmtree(folder)
            left, promised = list(reference.records), set()
    return seen


def full_disks(reference: Undisturbed, disk: Path) -> Counter[str]:
    """Fill the disk under a running `learn`, at each record of a batch in turn."""
    seen, moments = Counter[str](), random.Random(0)
    with TemporaryDirectory(dir=disk) as scratch:
        folder, ballast = Path(scratch, "memory"), Path(scratch, "ballast")
        left, promised = list(reference.records), set[str]()
        while left:
            with learning(left[:BATCH], folder) as process, ballast.open("wb") as file:
                assert process.stderr
                lines = [process.stderr.readline() for _ in range(moments.randint(1, 3))]
                time.sleep(moments.uniform(0, 0.05))
                for _ in range(3):
                    try:
                        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk).free)
                        break
                    except OSError:
                        continue
                lines += process.stderr
            ballast.unlink()
            assert process.returncode in (0, 1) and "Traceback" not in "".join(lines), lines
            seen["full disks"] += 1
            seen["failed writes"] += bool(re.search("No space|disk full", "".join(lines)))
            seen["refused writes"] += "disk is full" in "".join(lines)
            promised |= acknowledged(lines)
            left = reference.remaining(folder, promised)
    return seen


def restarts(reference: Undisturbed, scratch: Path, wanted: int) -> Counter[str]:
    os.environ |= {"NEO4J_USERNAME": "neo4j", "NEO4J_PASSWORD": PASSWORD}
    os.environ["XDG_DATA_HOME"] = str(scratch / "data")
    os.environ.pop("NEO4J_DATABASE", None)
    server, moments = Server(scratch), random.Random(0)
    try:
        server.start()
        with learning(reference.records, server.address) as process:
            assert process.stderr
            lines = []
            for _ in range(wanted):
                lines += [process.stderr.readline() for _ in range(2)]
                time.sleep(moments.uniform(0, 0.3))
                server.kill()
                server.start()
            lines += process.stderr
        assert process.returncode == 0, lines
        assert not reference.remaining(server.address, acknowledged(lines))
    finally:
        server.kill()
    return Counter({"restarts of Neo4j, memory identical to the embedded one": wanted})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="short WFDB records, such as LUDB's")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--restarts", type=int, default=0, help="needs Java and Maven")
    parser.add_argument("--small-disk", type=Path, help="a file system that may be filled up")
    options = parser.parse_args()
    if (
        options.small_disk
        and not 2 * SPARE_BYTES < shutil.disk_usage(options.small_disk).free < 1e9
    ):
        parser.error("--small-disk needs between 64 MB and 1 GB free")
    with TemporaryDirectory() as name:
        scratch = Path(name)
        records = sorted(options.folder.glob("*.hea"))[:RECORDS]
        reference = Undisturbed.of(records, scratch / "undisturbed")
        seen = kills(reference, scratch, options.kills)
        if options.small_disk:
            seen.update(full_disks(reference, options.small_disk))
        if options.restarts:
            seen.update(restarts(reference, scratch, options.restarts))
    for what, count in seen.items():
        print(f"{what}: {count}")
    print("No acknowledged recording was lost, none was partial, and every check passed.")


if __name__ == "__main__":
    main()
