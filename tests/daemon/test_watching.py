import os
import shutil

import numpy as np
import pytest

import saccade
from saccade.daemon.ledger import Ledger
from saccade.daemon.settings import Settings
from saccade.daemon.stamps import stamps_of
from saccade.daemon.watching import Watcher
from saccade.memory import backups
from tests.daemon.served import as_csv, drop, until
from tests.memory.probes import files


def test_a_header_waits_for_its_signal_file_and_no_file_is_touched(daemon, watched, data):
    (folder := watched / "ward" / "monday").mkdir(parents=True)
    drop(folder / "1.hea", (data / "ludb/1.hea").read_bytes())
    assert daemon.job("1", "waiting")["cause"] == "1.dat has not arrived"
    signal = (data / "ludb/1.dat").read_bytes()
    drop(folder / "1.dat", signal[:5000])
    assert "truncated" in daemon.job("1", "unreadable")["cause"]
    drop(folder / "1.dat", signal)
    before = stamps_of(map(str, folder.iterdir()))
    assert daemon.get(f"/recordings/{daemon.job('1', 'learned')['recording']}")["seconds"] == 10
    assert stamps_of(map(str, folder.iterdir())) == before


def test_a_stalled_text_file_ends_as_one_whole_recording(daemon, watched, fresh):
    text = as_csv(np.r_[fresh(), fresh()])
    drop(path := watched / "stalled.csv", text[: text.index(b"\n", len(text) // 2) + 1])
    daemon.job("stalled", "learned")
    drop(path, text)
    lengths = "MATCH (r:Recording {name: 'stalled'}) RETURN r.seconds"
    until(lambda: daemon.rows(lengths) == [[pytest.approx(40)]])


def test_a_file_that_grows_keeps_its_labels_its_questions_and_the_backups(daemon, watched, fresh):
    text = as_csv(np.r_[fresh(), fresh()])
    drop(path := watched / "night.csv", text[: len(text) // 2])
    daemon.job("night", "learned")
    [question] = daemon.post("/recordings/night/review", budget=1)
    at = daemon.post("/recordings/night/labels", at=question["seconds"], name="F")["seconds"]
    with saccade.Memory(daemon.home) as memory:
        taken = (backup := memory.backup()).read_bytes()
        drop(path, text)
        until(lambda: daemon.rows("MATCH (r:Recording) RETURN r.seconds") == [[40]])
        assert backup.read_bytes() == taken
        daemon.post("/labels", answers={question["indicator"]: "Q"})
        beats = daemon.get("/recordings/night/beats")
        assert [beat["seconds"] for beat in beats if beat["label"] == "F"] == [round(at, 4)]
        assert any(beat["label"] == "Q" and beat["seconds"] > 20 for beat in beats)
        assert memory.check() == []
        memory.forget("night")
    assert backup.exists() and list(backups.recordings(daemon.home)) == []


def test_forget_reaches_the_name_that_a_file_had_before_it_moved_and_grew(daemon, watched, fresh):
    text = as_csv(np.r_[fresh(), fresh()])
    drop(old := watched / "Margaret.csv", text[: len(text) // 2])
    daemon.job("Margaret", "learned")
    old.replace(new := watched / "night.csv")
    daemon.job("night", "duplicate")
    drop(new, text)
    daemon.http.delete(f"/recordings/{daemon.job('night', 'learned')['recording']}")
    assert b"Margaret" not in b"".join(files(daemon.home).values())


def test_a_header_that_stalls_in_its_last_line_ends_as_one_recording(daemon, watched, data):
    header = (data / "mitdb/119.hea").read_bytes()
    drop(watched / "119.dat", (data / "mitdb/119.dat").read_bytes())
    drop(watched / "119.hea", header[: header.index(b" V1")])
    assert len(daemon.get(f"/recordings/{daemon.job('119', 'learned')['recording']}")["leads"]) == 1
    daemon.post("/recordings/119/labels", at=100, name="odd")
    drop(watched / "119.hea", header)
    until(lambda: len(daemon.get("/recordings/119")["leads"]) == 2)
    assert [beat["label"] for beat in daemon.get("/recordings/119/beats")].count("odd") == 1


def test_a_file_that_grows_unreadable_costs_nothing_that_was_learned(daemon, watched, fresh):
    drop(path := watched / "night.csv", text := as_csv(fresh()))
    daemon.job("night", "learned")
    drop(path, text + text.partition(b"\n")[2])  # its times begin again
    daemon.job("night", "unreadable")
    assert daemon.names() == ["night"]


@pytest.mark.parametrize("by_copying", [False, True])
def test_a_moved_file_is_followed_also_into_a_linked_folder(daemon, watched, fresh, by_copying):
    (elsewhere := watched.with_name("elsewhere")).mkdir()
    (watched / "link").symlink_to(elsewhere)
    drop(old := watched / "old.csv", text := as_csv(fresh()))
    daemon.job("old", "learned")
    if by_copying:
        drop(elsewhere / "new.csv", text)
        daemon.job("new", "duplicate")
    old.replace(watched / ".bin" if by_copying else elsewhere / "new.csv")
    until(lambda: daemon.get("/recordings/old")["source"] == str(watched / "link" / "new.csv"))


def test_a_copy_is_a_duplicate_and_a_forgotten_file_stays_forgotten(daemon, watched, fresh):
    drop(watched / "original.csv", text := as_csv(fresh()))
    key = daemon.job("original", "learned")["recording"]
    drop(watched / "copy.csv", text)
    assert daemon.job("copy", "duplicate")["recording"] == key
    daemon.http.delete(f"/recordings/{key}").raise_for_status()
    drop(watched / "later.csv", as_csv(fresh()))
    daemon.job("later", "learned")
    assert len(daemon.get("/jobs", state="forgotten")) == 2
    assert daemon.stop() == 0
    kept = b"".join(files(daemon.home).values())
    assert b"original" not in kept and b"copy.csv" not in kept
    daemon.start()
    drop(watched / "last.csv", as_csv(fresh()))
    daemon.job("last", "learned")
    assert daemon.names() == ["last", "later"]
    assert (watched / "original.csv").read_bytes() == text


def test_unreadable_files_are_listed_with_their_cause_until_they_go(daemon, watched):
    (folder := watched / "bad").mkdir()
    drop(folder / "letter.txt", b"Dear colleague,\n")
    drop(folder / "flat.csv", as_csv(np.zeros(3600)))
    drop(folder / os.fsdecode(b"caf\xe9.csv"), b"1\n")
    os.mkfifo(folder / "pipe.csv")
    os.mkfifo(folder / "hose.hea")
    drop(folder / "scan.png", b"\x89PNG")
    causes = {"letter": "numbers", "flat": "flat line", "caf\\udce9": "UTF-8", "pipe": "a pipe"}
    causes |= {"scan": "an image", "hose": "a pipe"}
    for name, cause in causes.items():
        assert cause in daemon.job(name, "unreadable")["cause"]
    assert "flat line" in daemon.get("/status")["daemon"]["unreadable"][str(folder / "flat.csv")]
    shutil.rmtree(folder)
    until(lambda: not daemon.get("/jobs"))


def test_a_file_is_queued_once_it_rests_and_waits_longer_if_it_grows_again(tmp_path, monkeypatch):
    (folder := tmp_path / "in").mkdir()
    ledger, now = Ledger(tmp_path), 0
    watcher = Watcher(Settings([folder], settle_s=2), ledger, tmp_path / "memory")
    monkeypatch.setattr("saccade.daemon.watching.monotonic", lambda: now)
    queued = []
    for now in range(20):
        if now in (0, 1, 2, 3, 10):
            (folder / "log.csv").write_text("1\n" * (now + 1))
        if watcher.scan():
            queued.append(now)
    assert queued == [5, 14]
    assert [job.state for job in ledger.listed()] == ["queued"]
    ledger.close()
