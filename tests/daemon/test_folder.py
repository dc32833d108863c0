"""What the daemon keeps in the memory's folder, without a running daemon."""

import errno
import os
from contextlib import closing
from io import FileIO

import numpy as np
import pytest

from saccade.daemon import inbox, presence
from saccade.daemon.ledger import Job, Ledger
from saccade.daemon.models import StreamOptions
from saccade.daemon.observing import Metrics
from saccade.daemon.owned import OwnedMemory
from saccade.daemon.resting import Rest
from saccade.daemon.settings import Settings
from saccade.daemon.tape import Tape
from saccade.errors import StoreError
from saccade.ingest import Lead, open_scene
from saccade.ingest.streams import stream_header
from saccade.memory import backups
from tests.daemon.served import samples_of


def test_the_notice_of_a_killed_daemon_is_never_taken_for_a_running_one(tmp_path):
    presence.announce(tmp_path, 1)
    assert presence.find(tmp_path) is None
    with presence._lock(tmp_path):  # as another command does, to see whether it is free
        assert presence.find(tmp_path) is None
    presence.announce(tmp_path, 1)
    with presence.claimed(tmp_path):
        assert presence.find(tmp_path) is None


def test_the_oldest_signals_that_are_done_with_go_first_while_others_come_and_go(tmp_path):
    with closing(Ledger(tmp_path)) as ledger:
        for age, state in enumerate(["queued", "learned", "duplicate", "learned"]):
            ((folder := inbox.new_folder(ledger)) / "signal").write_bytes(bytes(100))
            os.utime(folder, (age, age))
            ledger.put(Job(folder.name, "upload", state, str(age), ""))
        (inbox.new_folder(ledger) / "renamed").symlink_to("nothing")  # listed, and then not there
        inbox.trim(ledger, 250)
        assert [job.name for job in ledger.listed()] == ["3", "0"]


def test_a_tape_is_cut_into_parts_and_keeps_nothing_of_a_write_that_failed(tmp_path, monkeypatch):
    class Cramped(FileIO):
        def write(self, data):
            if self.tell() >= room:
                raise OSError(errno.ENOSPC, "No space left")
            return super().write(data[: room - self.tell()])

    monkeypatch.setattr("saccade.daemon.tape.FileIO", Cramped)
    monkeypatch.setattr("saccade.daemon.tape.PART_S", 0.01)
    room = len(stream_header(300.0, ["ECG"], "")) + 10
    with closing(Ledger(tmp_path)) as ledger:
        tape = Tape(StreamOptions(fs=300, name="bed"), ledger, lambda: None)
        tape.write(np.array([[1], [2]]))
        with pytest.raises(StoreError, match="No space"):
            tape.write(np.array([[0.125]]))
        assert tape.is_running
        room += 2
        tape.write(np.array([[3]]))
        assert not tape.is_running
        tape.write(np.array([[4], [5]]))
        tape.close()
        parts = {job.name: samples_of(job.path).ravel().tolist() for job in ledger.listed("queued")}
    assert parts == {"bed": [1, 2, 3], "bed_2": [4, 5]}


def test_streams_that_the_first_release_kept_as_csv_are_queued_again(tmp_path):
    with closing(Ledger(tmp_path)) as ledger:
        (old := inbox.new_folder(ledger) / "stream.csv").write_text("t (mV),NA (mV)\nnan,1\n2,3\n4")
        ledger.put(Job(old.parent.name, "stream", "unreadable", "bed", str(old), 360, ["t", "NA"]))
        inbox.recover(ledger)
        [job] = ledger.listed("queued")
    scene = open_scene(job.path, leads=job.leads)
    assert scene.leads == (Lead("t", 360, 2, True), Lead("NA", 360, 2, True))
    np.testing.assert_array_equal(next(scene.chunks()), [[np.nan, 2], [1, 3]])
    assert not old.exists()


def test_names_that_the_first_release_kept_of_forgotten_files_go(tmp_path):
    stamps = [("/in/Margaret.csv", 1, 2, 3)]
    with closing(Ledger(tmp_path)) as ledger:
        ledger.put(Job("1", "watched", "forgotten", "Margaret", stamps[0][0], stamps=stamps))
    Ledger(tmp_path).close()
    assert b"Margaret" not in (tmp_path / "jobs.sqlite").read_bytes()


def test_damage_stops_backups_until_an_import_repairs_it(tmp_path, monkeypatch):
    with OwnedMemory(tmp_path / "memory") as memory:
        memory.create(blank=True)
        memory.export(tmp_path / "sound.saccade")
        with closing(Ledger(memory.home)) as ledger:
            rest = Rest(memory, ledger, Settings(idle_s=0), Metrics())

            def rested():
                before = len(backups.listed(memory.home))
                for _ in range(5):
                    rest.step(memory.snapshot().commit, busy=False)
                return rest.faults, len(backups.listed(memory.home)) - before

            with monkeypatch.context() as patch:
                patch.setattr(memory, "check", lambda: ["damage"])
                assert rested() == (["damage"], 0)
            memory.restore(tmp_path / "sound.saccade", replace=True)
            assert rested() == ([], 1)
