"""Work on a store as a whole: backing it up, migrating it, and rewriting its files."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from saccade import migrations
from saccade.memory import backups, cache, checking, loading, portable, tables
from saccade.memory.files import file_errors
from saccade.memory.store import ReadOnly, Store, Transaction


def back_up(store: Store, keep: int | None, mark: str = "") -> tuple[Path, str]:
    """The new backup and its commit. With a `keep` of None, no older one is deleted."""

    def take(tx: Transaction) -> tuple[Path, str]:
        path = backups.take(tx, store.home, mark)
        if keep:
            backups.rotate(store.home, keep)
        return path, tables.head(tx)["commit_id"]

    with file_errors(f"back up the memory {store.name}"):
        return store.read_steadily(take)


def bring_up_to_date(store: Store) -> None:
    """Migrate from an earlier format, and finish a `forget` that was interrupted."""
    head = store.read(tables.head)
    migrations.refuse_newer(head["version"], store.name)
    if head["version"] < migrations.latest():
        path, over = back_up(store, keep=None)
        upgraded, pending = portable.read(path), head["forgetting"]
        store.replace(lambda tx: loading.fill_checked(tx, upgraded, pending), over)
    if head["forgetting"]:
        with suppress(ReadOnly):  # it is left to a client that may write
            scrub(store)


def scrub(store: Store) -> tuple[list[Path], list[Path]]:
    """Finish a `forget`. Returns the backups that were rewritten, and those that could not be.

    The head names the recording until this has run to its end.
    """
    home, head = store.home, store.read(tables.head)
    with file_errors(f"finish forgetting in {store.name}"):
        cache.clear(home)
        outcome = backups.forget(home, set(head["forgetting"].splitlines()))

    def finish(tx: Transaction) -> None:
        if (now := tables.head(tx))["forgetting"] == head["forgetting"]:
            tables.set_head(tx, now["commit_id"], "")

    store.shred(partial(_copy, store), head["commit_id"])
    store.write(finish)
    return outcome


def back_up_daily(store: Store) -> None:
    # Damage must not rotate the sound backups away.
    if store.owns_files and backups.due(store.home) and not store.read_steadily(checking.faults):
        back_up(store, keep=max(backups.KEPT, len(backups.routine(store.home))))


def compact(store: Store) -> bool:
    """Rewrite the store if that frees much space."""
    if not store.wasteful():
        return False
    head = store.read(tables.head)
    copy = partial(_copy, store, forgetting=head["forgetting"], commit=head["commit_id"])
    store.replace(copy, head["commit_id"])
    # Opened once more, so that closing seals it.
    store.read(tables.head)
    return True


def _copy(store: Store, target: Transaction, forgetting: str = "", commit: str = "") -> None:
    store.read(lambda tx: loading.fill(target, tables.contents(tx), forgetting, commit))
