"""Kills the daemon at random moments while files are copied into its folder, and queries it.

python -m benchmarks.daemon_kills [--kills N] [--files N] [--seconds S]

The memory must end as one that learned the same files undisturbed. With --kills 0 the files arrive
at once, which times the queries of docs/queries.md while the daemon learns without a pause.
"""

import argparse
import random
import subprocess
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import httpx
import numpy as np

from benchmarks.daemon_signals import put, varied
from saccade.memory.memory import Memory
from tests.daemon.served import SACCADE, Served, until
from tests.memory.documented import documented_queries

STARTING = 0.2
"""The share of kills that come while the daemon starts."""
EXAMPLES = {"recording": "v00000", "indicator": "", "subject": ""}
COUNTS = (
    "MATCH (r:Recording) RETURN r.name, r.id, r.seconds",
    "MATCH (i:Indicator {kind: 'family'}) RETURN i.id, i.count",
    "MATCH (i:Indicator)-[f:FIRED_IN]->(r:Recording) RETURN r.name, sum(f.count)",
)


class Asker:
    """Queries one life of the daemon, from its start until it ends."""

    def __init__(self) -> None:
        self.seconds: list[float] = []
        self.failures: Counter[str] = Counter()
        self.ending = False

    def begin(self, daemon: Served) -> Thread:
        self.ending = False
        thread = Thread(target=self._ask, args=(daemon.client(daemon.headers),))
        thread.start()
        return thread

    def _ask(self, client: httpx.Client) -> None:
        with client:
            for cypher in cycle(documented_queries().values()):
                began = time.perf_counter()
                try:
                    body = {"cypher": cypher, "parameters": EXAMPLES}
                    client.post("/query", json=body).raise_for_status()
                    self.seconds.append(time.perf_counter() - began)
                except httpx.HTTPError as error:
                    self.failures[repr(error)] += not self.ending
                if self.ending:
                    return
                time.sleep(0.02)


def copy_slowly(files: dict[str, bytes], folder: Path, chance: random.Random) -> None:
    for name in chance.sample(list(files), len(files)):
        with (folder / name).open("wb", buffering=0) as file:
            cut = chance.randrange(len(files[name]))
            file.write(files[name][:cut])
            time.sleep(chance.choice([0, 0, 0, 0, 0.05, 0.05, 0.05, 1.2]))
            file.write(files[name][cut:])


def counts(address: Path) -> list[list]:
    with Memory(address) as memory:
        assert memory.check() == []
        return [sorted(memory.query(cypher).rows) for cypher in COUNTS]


def run(kills: int, files: int, seconds: float, folder: Path) -> None:
    (watched := folder / "watched").mkdir()
    daemon = Served(folder / "memory", "--watch", watched, "--settle", 0.5, "--idle", 1)
    chance, asker, landed = random.Random(0), Asker(), Counter()
    shares = np.array_split(np.arange(files), max(kills, 1))

    def learned() -> int:
        return daemon.log.read_text().count('"learned"')

    def drop(numbers: np.ndarray) -> None:
        for number in numbers.tolist():
            copy_slowly(varied(number, seconds), watched, random.Random(number))

    for numbers in shares[:kills]:
        (copying := Thread(target=drop, args=(numbers,))).start()
        if chance.random() < STARTING:
            daemon.launch()
            time.sleep(chance.uniform(0, 3))
            daemon.kill()
            landed["starting"] += 1
        else:
            with daemon:
                before, asking = learned(), asker.begin(daemon)
                until(lambda before=before: learned() > before)
                time.sleep(chance.uniform(0, 0.5))
                landed["learning" if daemon.get("/jobs", state="queued") else "waiting"] += 1
                asker.ending = True
            asking.join()
        copying.join()
    for number in range(0 if kills else files):
        put(varied(number, seconds), watched)
    with daemon:
        until(learned)
        asking = asker.begin(daemon)
        while len(daemon.get("/jobs", state="learned", limit=files)) < files:
            assert not daemon.get("/jobs", state="duplicate")
            time.sleep(0.5)
        asker.ending = True
        asking.join()
        assert daemon.stop() == 0

    serial = [*SACCADE, "learn", watched, "--memory", folder / "undisturbed"]
    subprocess.run(serial, check=True, capture_output=True)
    found = counts(daemon.home)
    same = found == counts(folder / "undisturbed")
    print(f"kills: {dict(landed)}; files: {files}; recordings: {len(found[0])}")
    print(f"the same counts as undisturbed: {same}")
    ms = np.percentile(asker.seconds, [50, 95, 99, 100]) * 1000
    print(f"queries: {len(asker.seconds)}; failed: {dict(+asker.failures)}")
    print("median {:.0f} ms, p95 {:.0f} ms, p99 {:.0f} ms, slowest {:.0f} ms".format(*ms))
    raise SystemExit(not same or bool(+asker.failures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--files", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=300, help="of each file")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        run(options.kills, options.files, options.seconds, Path(folder))


if __name__ == "__main__":
    main()
