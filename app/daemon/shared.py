"""A memory that goes through its daemon whenever one runs, and opens the store otherwise."""

import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from saccade.daemon import presence
from saccade.daemon.owned import OwnedMemory
from saccade.daemon.presence import Presence
from saccade.destinations import Destinations
from saccade.errors import StoreError
from saccade.memory import backups, portable
from saccade.memory.cypher import TIMEOUT_S, Answer, reading_statement
from saccade.memory.files import file_errors, replacing
from saccade.memory.graph import Firing, Graph, Indicator, LearnedFile, Lesson, Recording, Surprise
from saccade.memory.memory import STARTER
from saccade.memory.snapshot import Snapshot
from saccade.memory.validation import require_sound, require_text
from saccade.parcels import Parcel, Receiver

if TYPE_CHECKING:
    import networkx as nx

T = TypeVar("T")
PATIENCE_S = 60.0
"""How long a daemon that is stopping may keep the store without answering."""
RETRY_S = 0.05


class SharedMemory(OwnedMemory):
    """A graph memory in a folder or on a Neo4j server. Threads may share one.

    While `saccade serve` runs on it, every call goes through the daemon. The daemon may start,
    stop or be killed between two calls or during one.
    """

    def __init__(self, address: str | Path | None = None, starter: Path = STARTER) -> None:
        super().__init__(address, starter)
        self._receiver = Receiver()

    def snapshot(self) -> Snapshot:
        def fetch(daemon: Presence) -> Snapshot:
            from saccade.daemon.remote import call

            return self._receiver.unwrap(call(daemon, "snapshot", self._receiver.tags, Parcel))

        with self._lock:
            return self._either(super().snapshot, fetch)

    def commit(self, lesson: Lesson) -> bool:
        return self._passed(super().commit, lesson, check=lambda: require_sound(lesson))

    def commit_together(self, lessons: Sequence[Lesson]) -> list[str]:
        own = super().commit_together
        return self._passed(own, lessons, check=lambda: require_sound(*lessons))

    def has_recording(self, recording_id: str) -> bool:
        return self._passed(super().has_recording, recording_id)

    def recording(self, name_or_id: str) -> Recording:
        return self._passed(super().recording, name_or_id)

    def recordings_from(self, sources: Iterable[str]) -> list[LearnedFile]:
        wanted = list(sources)
        return self._passed(super().recordings_from, wanted, check=lambda: require_text(*wanted))

    def surprises(self, recording_id: str) -> list[Surprise]:
        return self._passed(super().surprises, recording_id)

    def firings(self, recording_id: str) -> list[Firing]:
        return self._passed(super().firings, recording_id)

    def indicators(self, ids: Iterable[str]) -> list[Indicator]:
        wanted = list(ids)
        return self._passed(super().indicators, wanted, check=lambda: require_text(*wanted))

    def graph(self) -> Graph:
        return self._passed(super().graph)

    def check(self) -> list[str]:
        return self._passed(super().check)

    def tidy(self) -> bool:
        return self._passed(super().tidy)

    def backup(self, keep: int = backups.KEPT) -> Path:
        return Path(self._passed(super().backup, keep))

    def forget(self, name_or_id: str) -> dict[str, Any]:
        return self._passed(super().forget, name_or_id)

    def status(self) -> dict[str, Any]:
        def fetch(daemon: Presence) -> dict[str, Any]:
            from saccade.daemon.remote import call

            return dict(call(daemon, "status", (), dict))

        return self._either(super().status, fetch)

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        timeout_s: float = TIMEOUT_S,
    ) -> Answer:
        def fetch(daemon: Presence) -> Answer:
            from saccade.daemon.remote import rows

            stream = rows(daemon, *reading_statement(cypher, parameters or {}), timeout_s)
            return Answer(next(stream), stream)

        own = super().query
        return self._either(lambda: own(cypher, parameters, timeout_s), fetch)

    def to_networkx(self) -> "nx.MultiDiGraph":
        def fetch(_: Presence) -> "nx.MultiDiGraph":
            from saccade.memory.network import to_networkx

            with TemporaryDirectory() as folder:
                self.export(path := Path(folder, "memory.saccade"))
                return to_networkx(portable.read(path))

        return self._either(super().to_networkx, fetch)

    def export(self, path: str | Path) -> None:
        def fetch(daemon: Presence) -> None:
            from saccade.daemon.remote import post

            graphml = target.suffix.lower() == ".graphml"
            with (
                post(daemon, f"export?graphml={graphml}", b"") as response,
                file_errors(f"write {target}"),
                replacing(target) as file,
            ):
                shutil.copyfileobj(response, file)
                if response.length:
                    raise StoreError("the daemon stopped during the export: export again")

        own, target = super().export, Path(path)
        Destinations(self).check(target.absolute(), "memory export")
        self._either(lambda: own(path), fetch)

    def restore(self, path: str | Path, replace: bool = False) -> None:
        def send(daemon: Presence) -> None:
            from saccade.daemon.remote import post

            portable.read(Path(path))  # so that a refusal names the user's file
            with Path(path).open("rb") as file, post(daemon, f"restore?replace={replace}", file):
                pass

        own = super().restore
        self._either(lambda: own(path, replace), send)

    def _passed(
        self, own: Callable[..., T], *arguments: Any, check: Callable[[], None] = lambda: None
    ) -> T:
        def send(daemon: Presence) -> Any:
            from saccade.daemon.remote import call
            from saccade.daemon.wire import CALLS

            check()
            require_text(*(each for each in arguments if isinstance(each, str)))
            return call(daemon, f"call/{own.__name__}", arguments, CALLS[own.__name__][1])

        return self._either(lambda: own(*arguments), send)

    def _either(self, own: Callable[[], T], through: Callable[[Presence], T]) -> T:
        """A call that was cut off is made again, which is safe because a lesson counts once."""
        deadline = None
        while True:
            if daemon := presence.find(self.home):
                self.close()  # a daemon that has just started is waiting for the store
                try:
                    return through(daemon)
                except ConnectionError as error:
                    deadline = deadline or time.monotonic() + PATIENCE_S
                    if time.monotonic() > deadline:
                        raise StoreError(f"the daemon at {daemon.url} does not answer") from error
                    time.sleep(RETRY_S)
            else:
                try:
                    return own()
                except StoreError:
                    if not presence.find(self.home):
                        raise
