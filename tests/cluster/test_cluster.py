import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import pytest

import saccade
from saccade.batch import Batch, run_batch
from saccade.cluster.workers import LOST, Workers
from saccade.errors import InputError
from saccade.ingest import find_recordings
from saccade.memory.memory import Memory
from saccade.sources import Choice
from tests.cluster.dask_cluster import Cluster
from tests.daemon.served import PATIENCE_S, SACCADE, as_csv, excerpt, has_ended, paused, until

TABLES = ("waves.csv", "beats.csv", "summary.csv")
FAMILIES = "MATCH (i:Indicator {kind: 'family'}) RETURN i.id, i.count ORDER BY i.id"


@pytest.fixture(autouse=True)
def tasks_of_several_recordings(monkeypatch):
    monkeypatch.setattr("saccade.cluster.run.RAMP", 2)
    monkeypatch.setattr("saccade.cluster.run.AHEAD", {False: 2, True: 2})


@pytest.fixture(scope="module")
def _shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask"), 2) as running:
        yield running


@pytest.fixture
def cluster(_shared):
    """As new, whatever the last test did to it."""
    _shared.mend()
    forgive(_shared, 3)
    return _shared


def forgive(cluster, deaths):
    cluster.client.run_on_scheduler(
        lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", deaths)
    )


@pytest.fixture(scope="module")
def cohort(tmp_path_factory, data):
    """The first ones are of one patient, so that two workers find the same shapes at once."""
    folder = tmp_path_factory.mktemp("cohort")
    for number, record in enumerate([119] * 12 + [101, 106, 109, 208] * 3):
        samples = excerpt(data / f"mitdb/{record}", 15 * number, 15)
        (folder / f"r{number:02}.csv").write_bytes(as_csv(samples))
    (folder / "r05b.csv").write_text("no signal\n")
    return folder


def reports_of(cohort, folder, learning, **where):
    """Runs lazily, as far as it is read."""
    files = {name.removesuffix(".csv"): folder / name for name in TABLES}
    batch = Batch(find_recordings([cohort]), Choice(), files, None, "", False, learning, **where)
    with Memory(folder / "memory") as memory:
        yield from run_batch(batch, memory, lambda name, done: None)


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def held(folder):
    with Memory(folder / "memory") as memory:
        assert memory.check() == []
        shapes = len(memory.snapshot().shapes.repacked().ids)
        return memory.status()["recordings"], list(memory.query(FAMILIES).rows), shapes


def spoil(path):
    """Unnoticeably, unless it is read."""
    stat = path.stat()
    path.write_bytes(b"x" * stat.st_size)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


@pytest.fixture(scope="module")
def annotated(tmp_path_factory, cohort):
    folder = tmp_path_factory.mktemp("annotated")
    return list(reports_of(cohort, folder, False)), outputs(folder)


@pytest.fixture(scope="module")
def learned(tmp_path_factory, cohort):
    folder = tmp_path_factory.mktemp("learned")
    list(reports_of(cohort, folder, True))
    return held(folder)


def test_annotate_gives_the_bytes_of_a_serial_run(cluster, cohort, annotated, tmp_path):
    reports = list(reports_of(cohort, tmp_path, False, scheduler=cluster.address))
    assert (reports, outputs(tmp_path)) == annotated
    assert [report.record for report in reports if report.error] == ["r05b"]
    assert not (tmp_path / "memory").exists()


def test_a_shape_that_two_workers_found_is_one_node(cluster, cohort, learned, tmp_path):
    reports = list(reports_of(cohort, tmp_path, True, scheduler=cluster.address))
    *counts, shapes = held(tmp_path)
    assert counts == list(learned[:2])
    assert shapes <= 1.2 * learned[2]
    assert reports[1].spawned
    with Memory(tmp_path / "memory") as memory:
        normal = [memory.firings(memory.recording(name).id) for name in ("r00", "r01")]
        usual = [
            max((f for f in fired if len(f.vector)), key=lambda f: f.count) for fired in normal
        ]
    assert usual[0].indicator == usual[1].indicator


@pytest.mark.parametrize("deaths_forgiven", [0, 3])
def test_killing_a_worker_loses_nothing(cluster, cohort, annotated, tmp_path, deaths_forgiven):
    """With none forgiven, Dask gives up on the worker's tasks, as it does after a fourth death."""
    forgive(cluster, deaths_forgiven)
    pids = cluster.client.run(os.getpid)
    # No work is finished meanwhile, so the victim is sure to hold some when it dies.
    with ThreadPoolExecutor(1) as thread, paused(*pids.values()):
        run = reports_of(cohort, tmp_path, False, scheduler=cluster.address)
        reports = thread.submit(list, run)
        busy = until(lambda: [pids[at] for at, held in cluster.client.processing().items() if held])
        [victim] = [worker for worker in cluster.workers if worker.pid == busy[0]]
        victim.kill()
        victim.wait()
    assert (reports.result(), outputs(tmp_path)) == annotated


def test_what_one_worker_discovers_the_others_do_not_discover_again(
    cluster, data, tmp_path, monkeypatch
):
    handed_out, submit = [], Workers.submit

    def noting(workers, recordings, snapshot):
        handed_out.extend(recordings)
        return submit(workers, recordings, snapshot)

    monkeypatch.setattr(Workers, "submit", noting)
    records = find_recordings(
        data / "ludb" / n for n in (data / "ludb/HEALTHY").read_text().split()[:4]
    )
    beats = saccade.annotate(records[0][1], leads="i", memory=tmp_path / "starter").beats
    families = []
    for name, scheduler in (("serial", None), ("parallel", cluster.address)):
        with Memory(tmp_path / name) as memory:
            memory.create(blank=True)
            saccade.teach(records[0][1], at=beats["seconds"][2], name="R", leads="i", memory=memory)
            batch = Batch(records, Choice(leads="i"), {}, None, "", False, True, None, scheduler)
            reports = list(run_batch(batch, memory, lambda name, done: None))
            assert reports[0].discovered
            families.append(list(memory.query(FAMILIES).rows))
    assert families[0] == families[1]
    assert max(map(handed_out.count, records)) == 2  # while each discovers, none is walked ahead


@pytest.mark.parametrize("learning", [False, True])
def test_an_interrupted_run_resumes(cluster, cohort, annotated, learned, tmp_path, learning):
    own = shutil.copytree(cohort, tmp_path / "cohort")
    shutil.copy(own / "r00.csv", own / "r01b.csv")
    running = reports_of(own, tmp_path, learning, scheduler=cluster.address)
    first = [next(running) for _ in range(20)]
    running.close()
    assert not (tmp_path / "beats.csv").exists()
    spoil(own / "r01.csv")
    (own / "r01b.csv").write_text("changed\n")
    reports = list(reports_of(own, tmp_path, learning, scheduler=cluster.address))
    assert [new.record for new, old in zip(reports, first, strict=False) if new != old] == ["r01b"]
    if learning:
        assert held(tmp_path)[:2] == learned[:2]
        assert outputs(tmp_path).keys() == set(TABLES)
    else:
        assert outputs(tmp_path) == annotated[1]


@contextmanager
def full_pipe():
    """A command that has this as its stderr stands still at its first message."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb"), os.fdopen(writing, "wb") as pipe:
        os.set_blocking(writing, False)
        with suppress(BlockingIOError):
            while True:
                os.write(writing, b"\n")
        os.set_blocking(writing, True)
        yield pipe


@contextmanager
def started(command, **streams):
    with subprocess.Popen(command, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def test_jobs_resume_after_the_command_is_killed(cohort, learned, tmp_path):
    command = [*SACCADE, "learn", cohort, "--jobs", "2", "--memory", tmp_path / "memory"]
    with full_pipe() as pipe, started(command, stderr=pipe) as first:
        until((tmp_path / "memory/learning.resume").exists)
        family = psutil.Process(first.pid).children(recursive=True)
        listening = [c for p in (psutil.Process(first.pid), *family) for c in p.net_connections()]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    until(lambda: all(map(has_ended, family)))
    again = subprocess.run([*command, "--format", "json"], capture_output=True, text=True)
    assert (again.returncode, again.stderr.count("\n")) == (1, 25), again.stderr
    assert sum(report["error"] is None for report in json.loads(again.stdout)) == 24
    assert held(tmp_path)[:2] == learned[:2]


def test_a_cluster_that_cannot_be_used_is_refused(cluster, cohort, tmp_path):
    for where, cause in [
        ({"scheduler": "nonsense://127.0.0.1:1"}, "cannot use the scheduler"),
        ({"scheduler": cluster.address, "jobs": 2}, "not both"),
    ]:
        with pytest.raises(InputError, match=cause):
            list(reports_of(cohort, tmp_path, False, **where))
    assert outputs(tmp_path) == {}


def test_losing_the_scheduler_ends_the_run_with_advice(cohort, tmp_path):
    """It has no workers, so the run cannot end first."""
    with Cluster(tmp_path, 0) as own:
        command = [*SACCADE, "learn", cohort, "--scheduler", own.address]
        with started([*command, "--memory", tmp_path / "memory"], stderr=subprocess.PIPE) as run:
            until(
                lambda: own.client.run_on_scheduler(
                    lambda dask_scheduler: len(dask_scheduler.tasks)
                )
            )
            own.client.close()
            own.scheduler.kill()
            assert f"error: {LOST}\n" in run.communicate(timeout=PATIENCE_S)[1]
    assert run.returncode == 1
