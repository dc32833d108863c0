"""A memory together with what its daemon keeps in its folder."""

from contextlib import closing
from pathlib import Path
from typing import Any

from saccade.memory.forgetting import ids_of
from saccade.memory.memory import Memory
from saccade.memory.validation import require_text

LEDGER = "jobs.sqlite"


class OwnedMemory(Memory):
    def forget(self, name_or_id: str) -> dict[str, Any]:
        """Uploaded and streamed signals go first: afterwards nothing would lead to them."""
        if not (self.home / LEDGER).exists():
            return super().forget(name_or_id)
        from saccade.daemon.ledger import Ledger

        require_text(name_or_id)
        found = self._to_forget(name_or_id)
        with closing(Ledger(self.home)) as ledger:
            deleted = ledger.forget(ids_of(found), found["source"])
        report = super().forget(found["id"])
        report["removed"]["uploads"] = deleted
        return report

    def restore(self, path: str | Path, replace: bool = False) -> None:
        """What the daemon has learned since that export was made, it learns again."""
        super().restore(path, replace)
        if (self.home / LEDGER).exists():
            from saccade.daemon.ledger import Ledger

            held = {key for (key,) in Memory.query(self, "MATCH (r:Recording) RETURN r.id").rows}
            with closing(Ledger(self.home)) as ledger:
                ledger.queue_again(job for job in ledger.done() if job.recording not in held)
