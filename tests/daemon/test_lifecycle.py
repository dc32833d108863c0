"""Starts, stops, kills and rest, each with a daemon of its own."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import saccade
from saccade.daemon.shared import SharedMemory
from saccade.memory import backups
from saccade.memory.memory import Memory
from tests.daemon.served import PATIENCE_S, RATE_HZ, SACCADE, Served, as_csv, drop, has_ended, until

NAMES = "MATCH (r:Recording) RETURN r.name AS name ORDER BY name"


def test_a_kill_loses_no_file_upload_or_stream_and_repeats_none(tmp_path, fresh):
    (folder := tmp_path / "in").mkdir()
    names = [f"file{number:02}" for number in range(12)]
    for name in names:
        (folder / f"{name}.csv").write_bytes(as_csv(fresh()))
    with Served(tmp_path / "memory", "--watch", folder, "--settle", 0) as daemon:
        token = daemon.headers
        stream = daemon.post("/streams", fs=RATE_HZ, name="streamed")["id"]
        daemon.send(stream, fresh()).raise_for_status()
        until(daemon.names)
        daemon.upload({"uploaded.csv": as_csv(fresh())}).raise_for_status()
        children = psutil.Process(daemon.process.pid).children()
        daemon.kill()
        until(lambda: all(map(has_ended, children)))
        with SharedMemory(daemon.home) as client:
            assert list(client.query(NAMES).rows)  # now it holds the store that the daemon needs
            daemon.launch()
            until(lambda: len(list(client.query(NAMES).rows)) == 14)
        daemon.connect()
        until(lambda: daemon.get("/status")["daemon"]["jobs"] == {"learned": 14})
        assert daemon.headers == token
        assert daemon.stop() == 0
    assert daemon.events()[-1]["event"] == "stopped"
    assert not (daemon.home / "daemon.json").exists()
    with Memory(daemon.home) as memory:
        assert [name for (name,) in memory.query(NAMES).rows] == [*names, "streamed", "uploaded"]
        assert memory.check() == []


def test_a_blank_memory_queues_up_to_the_limit_until_it_is_taught(tmp_path, fresh):
    with Memory(tmp_path / "memory") as memory:
        memory.create(blank=True)
    with Served(tmp_path / "memory", "--max-queue", 2) as daemon:
        texts = [as_csv(fresh()) for _ in range(3)]
        answers = [daemon.upload({f"{n}.csv": text}) for n, text in enumerate(texts)]
        assert [answer.status_code for answer in answers] == [202, 202, 429]
        assert "Retry-After" in answers[2].headers
        assert "blank" in daemon.http.post("/streams", json={"fs": RATE_HZ}).json()["detail"]

        samples = fresh()
        at = saccade.annotate(samples, RATE_HZ).beats.query("label == 'N'")["seconds"].iloc[5]
        saccade.teach(samples, RATE_HZ, at=at, name="R", memory=daemon.home)
        assert [daemon.done(a.json()["id"])["state"] for a in answers[:2]] == ["learned"] * 2
        assert daemon.upload({"2.csv": texts[2]}).status_code == 202


def test_a_memory_of_images_is_served_but_refuses_every_signal(tmp_path, watched, fresh):
    with Memory(tmp_path / "memory") as memory:
        memory.create(blank=True)
    square = np.pad(np.full((16, 16), 255, np.uint8), 24)
    with Served(tmp_path / "memory", "--watch", watched, "--settle", 0) as daemon:
        early = daemon.upload({"early.csv": as_csv(fresh())}).json()["id"]
        saccade.teach_images(square, at=(32, 32), name="square", memory=daemon.home)
        drop(watched / "dropped.csv", as_csv(fresh()))
        causes = [daemon.done(early)["cause"], daemon.job("dropped", "unreadable")["cause"]]
        for answer in (
            daemon.upload({"late.csv": as_csv(fresh())}),
            daemon.http.post("/streams", json={"fs": RATE_HZ}),
        ):
            assert answer.status_code == 422
            causes.append(answer.json()["detail"])
        assert saccade.learn_images(square, memory=daemon.home).label.tolist() == ["square"]
        assert daemon.names() == ["image"]
    command = [*SACCADE, "serve", "--port", "0", "--memory", daemon.home, "--watch", watched]
    causes.append(
        subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S).stderr
    )
    assert [cause for cause in causes if "knows images" not in cause] == []


@pytest.fixture
def restless(tmp_path):
    with Served(tmp_path / "memory", "--idle", 0, "--backup-every", 0, "--backups", 2) as daemon:
        yield daemon


def test_at_rest_it_consolidates_and_rotates_backups(restless, fresh):
    for number in range(3):
        key = restless.learn(f"night{number}", fresh())["recording"]
        until(lambda key=key: key in {row["id"] for row in backups.recordings(restless.home)})
    until(lambda: len(backups.listed(restless.home)) == 2)
    assert "consolidated" in {event["event"] for event in restless.events()}


def test_what_came_after_an_imported_export_is_learned_again(restless, fresh, tmp_path):
    with SharedMemory(restless.home) as memory:
        memory.export(tmp_path / "earlier.saccade")
        job = restless.learn("afterwards", fresh())
        memory.restore(tmp_path / "earlier.saccade", replace=True)
    assert restless.done(job["id"])["state"] == "learned"
    assert "afterwards" in restless.names()


def test_a_walker_that_is_killed_is_replaced(restless, fresh):
    restless.learn("before", fresh())
    children = psutil.Process(restless.process.pid).children()
    [walker] = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
    walker.kill()
    assert restless.learn("after", fresh())["state"] == "learned"


def test_queries_answer_while_a_recording_is_forgotten(restless, fresh):
    key = restless.learn("brief", fresh())["recording"]
    with ThreadPoolExecutor(1) as thread:
        forgetting = thread.submit(restless.http.delete, f"/recordings/{key}")
        while not forgetting.done():
            assert len(restless.rows("UNWIND range(1, 2000) AS n RETURN n")) == 2000
    assert forgetting.result().status_code == 200


def test_a_start_that_cannot_work_says_why_and_creates_nothing(untouched, tmp_path):
    taken = untouched.url.rpartition(":")[2]
    for options, cause in [
        (["--port", taken], "choose another --port"),
        (["--port", "0", "--watch", tmp_path / "nowhere"], "is not a folder"),
    ]:
        command = [*SACCADE, "serve", "--memory", tmp_path / "memory", *options]
        refused = subprocess.run(command, capture_output=True, text=True)
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
        assert cause in refused.stderr
    assert list(tmp_path.iterdir()) == []
