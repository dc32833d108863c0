"""`formats/N.*` hold `lessons.history()` as format N first wrote it. They are never rewritten."""

from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pytest

from saccade import migrations
from saccade.errors import StoreError
from saccade.memory.memory import Memory
from saccade.migrations.schema import Table
from tests.memory.lessons import history, lesson, vector
from tests.memory.probes import ask, exported, files, node

FORMATS = Path(__file__).with_name("formats")
VERSIONS = [migration.version for migration in migrations.MIGRATIONS]


def assert_whole(memory):
    assert memory.check() == []
    assert memory.recording("a") == history()[1].recording
    assert memory.surprises("rec-a") == history()[1].surprises
    assert memory.snapshot().shapes.recall(vector(1)[None]).controls["T_on"].tried == 18
    assert node(memory, "QRS_peak").settings == {"rate_hz": 250}
    assert memory.commit(lesson("new"))


def test_versions_are_consecutive():
    assert list(range(1, migrations.latest() + 1)) == VERSIONS


@pytest.mark.parametrize("version", VERSIONS)
def test_an_export_of_each_format_imports_whole(memory, version):
    memory.restore(FORMATS / f"{version}.saccade")
    assert_whole(memory)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_database_of_each_format_opens_whole(folder, version):
    with ZipFile(FORMATS / f"{version}.zip") as archive:
        archive.extractall(folder)
    with Memory(folder) as memory:
        assert_whole(memory)


def release(patch, fails=False):
    """Become a later release, whose format has a note on every recording."""
    note = Table("SaccadeNote", {"text": str})

    def upgrade(old):
        def contents(name):
            if name != note.name:
                return old(name)
            if fails:
                raise KeyboardInterrupt
            return ([{"id": r["id"], "text": r["name"]} for r in page] for page in old("Recording"))

        return contents

    last = migrations.MIGRATIONS[-1]
    later = replace(last, version=last.version + 1, tables=(*last.tables, note), upgrade=upgrade)
    patch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, later])


def test_opening_migrates_after_a_backup(learned, address, monkeypatch):
    before = exported(learned)
    learned.close()
    release(monkeypatch)
    with Memory(address) as memory:
        memory.snapshot()
        [backup] = memory._store.home.glob("backups/*")
        assert backup.read_bytes() == before
        assert memory.status()["format"] == VERSIONS[-1] + 1
        assert ask(memory, "MATCH (n:SaccadeNote) RETURN count(*)") == [[3]]
        assert_whole(memory)


def test_an_interrupted_migration_leaves_the_old_format_whole(learned, monkeypatch):
    before = exported(learned)
    learned.close()
    with monkeypatch.context() as patch:
        release(patch, fails=True)
        with pytest.raises(KeyboardInterrupt):
            learned.status()
        learned.close()
    assert exported(learned) == before


def test_a_newer_memory_is_refused_untouched(learned, address, monkeypatch, starter):
    learned.close()
    with monkeypatch.context() as patch:
        release(patch)
        with Memory(address) as newer:
            content = exported(newer)
    before = files(learned._store.home)
    with Memory(address) as older:
        for use in (
            older.snapshot,
            lambda: older.commit(lesson("d")),
            lambda: older.restore(starter, replace=True),
        ):
            with pytest.raises(StoreError, match="upgrade Saccade"):
                use()
    assert files(learned._store.home) == before
    release(monkeypatch)
    assert exported(learned) == content
