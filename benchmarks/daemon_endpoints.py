"""The time of every endpoint and page of a warm daemon, for a short and a long, noisy recording.

python -m benchmarks.daemon_endpoints [MEMORY]

MEMORY is a folder, of which a copy is served. A third recording warms the daemon up. "First" is the
first such request about a recording, and "again" its repetition.
"""

import argparse
import shutil
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.daemon_signals import database
from tests.daemon.served import RATE_HZ, Served, excerpt

RECORDS = {"warm-up": "ludb/2", "10 s": "ludb/1", "30 min": "mitdb/203"}
TURNS = ("first", "again")
QUERY = "MATCH (s:Surprise)-[:SEEN_IN]->(r:Recording {id: $id}) RETURN s.seconds, s.bits"
READINGS = (
    *("/health", "/status", "/metrics", "/openapi.json", "/jobs", "/jobs/{job}"),
    *("/recordings", "/surprises", "/recordings/{id}", "/recordings/{id}/beats"),
    *("/recordings/{id}/surprises", "/recordings/{id}/narrative"),
    *("/recordings/{id}/narrative?at={at}", "/", "/page/script.js", "/views/recordings"),
    *("/views/surprises", "/views/memory", "/views/recordings/{id}"),
    *("/views/recordings/{id}/beat?at={at}", "/views/recordings/{id}/question?at={at}"),
)


class Visit:
    """The requests about one recording."""

    def __init__(self, daemon: Served, record: Path) -> None:
        self.ms: dict[str, dict[str, float]] = defaultdict(dict)
        self._daemon = daemon
        files = [record.with_suffix(suffix) for suffix in (".hea", ".dat")]
        upload = {file.name: file.read_bytes() for file in files}
        job = self.timed("POST /recordings", lambda: daemon.upload(upload), once=True).json()["id"]
        key = self.timed("until it is learned", lambda: daemon.done(job), once=True)["recording"]
        beats = daemon.get(f"/recordings/{key}/beats")
        self._known = {"job": job, "id": key, "at": beats[len(beats) * 2 // 3]["seconds"]}

    def timed(self, name: str, work: Callable[[], Any], once: bool = False) -> Any:
        for turn in TURNS[: 1 if once else None]:
            began = time.perf_counter()
            result = work()
            self.ms[name][turn] = 1000 * (time.perf_counter() - began)
        return result

    def ask(self, method: str, path: str, once: bool = False, **body: object) -> Any:
        http, url = self._daemon.http, path.format(**self._known)
        answer = self.timed(
            f"{method} {path}", lambda: http.request(method, url, json=body or None), once
        )
        assert answer.is_success, f"{url}: {answer.text}"
        return answer

    def read(self) -> None:
        for path in READINGS:
            self.ask("GET", path)
        self.ask("POST", "/query", cypher=QUERY, parameters={"id": self._known["id"]})

    def stream(self) -> None:
        opened = self.ask("POST", "/streams", once=True, fs=RATE_HZ, learn=False)
        self._known["stream"] = stream = opened.json()["id"]
        samples, send = excerpt(database("mitdb") / "100", 0, 11), self._daemon.send
        send(stream, samples[:-RATE_HZ])
        self.timed("POST /streams/{stream}/samples", lambda: send(stream, samples[-RATE_HZ:]))
        self.ask("DELETE", "/streams/{stream}", once=True)

    def review(self) -> None:
        question = self.ask("POST", "/recordings/{id}/review").json()[0]
        self.ask("POST", "/views/recordings/{id}/review")
        self.ask("POST", "/labels", answers={question["indicator"]: "N"})
        self.ask("POST", "/recordings/{id}/labels", at=self._known["at"], name="V")

    def teach(self) -> None:
        at, name = self._known["at"] + 0.25, f"wave_{self._known['job']}"
        self.ask("POST", "/recordings/{id}/teach", once=True, at=at, name=name)


def measure(daemon: Served) -> dict[str, Visit]:
    visits = {title: Visit(daemon, database(record)) for title, record in RECORDS.items()}
    for step in (Visit.read, Visit.stream, Visit.review, Visit.teach):
        for visit in visits.values():
            step(visit)
    # Only one, since forgetting rewrites the whole store.
    visits["30 min"].ask("DELETE", "/recordings/{id}", once=True)
    del visits["warm-up"]
    return visits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memory", nargs="?", type=Path)
    memory = parser.parse_args().memory
    with TemporaryDirectory() as folder:
        home = Path(folder, "memory")
        if memory:
            shutil.copytree(memory, home, ignore=shutil.ignore_patterns("[0-9]*.saccade"))
        with Served(home, "--idle", 3600) as daemon:
            visits = measure(daemon)
    titles = [f"{title}, {turn}" for title in visits for turn in TURNS]
    print(f"| ms | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
    for name in list(visits["30 min"].ms):
        times = [visit.ms[name].get(turn) for visit in visits.values() for turn in TURNS]
        print(f"| `{name}` | {' | '.join(f'{ms:,.0f}' if ms else '' for ms in times)} |")


if __name__ == "__main__":
    main()
