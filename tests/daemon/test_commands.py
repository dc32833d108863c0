"""Other commands and Python calls, while the daemon holds the store."""

import json
import subprocess

import pandas as pd
import pytest
from typer.testing import CliRunner

import saccade
from saccade.cli import app
from saccade.daemon.shared import SharedMemory
from saccade.errors import InputError, QueryError
from saccade.memory.memory import Memory
from tests.daemon.served import RATE_HZ, SACCADE, as_csv


@pytest.fixture
def run(daemon):
    def run(*words):
        words = [*map(str, words), "--memory", str(daemon.home)]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "json" in words else result.stdout

    return run


def test_every_command_works_through_the_daemon(daemon, run, fresh, tmp_path):
    (path := tmp_path / "typed.csv").write_bytes(as_csv(fresh()))
    assert run("learn", path, "--format", "json")[0]["learned"]
    assert "typed" in daemon.names()
    [question] = run("review", "typed", "--budget", 1, "--format", "json")
    run("label", f"{question['indicator']}=Q")
    run("annotate", path, "--beats", tmp_path / "beats.csv")
    assert "Q" in pd.read_csv(tmp_path / "beats.csv")["label"].tolist()
    assert "typed" in run("narrate", "typed")
    cypher = "MATCH (r:Recording {name: $name}) RETURN r.name AS name"
    assert run("query", cypher, "--param", "name=typed", "--format", "json") == [{"name": "typed"}]
    assert run("status", "--format", "json")["daemon"]["pid"] == daemon.process.pid
    assert run("check", "--format", "json") == {"faults": []}
    run("backup")
    assert daemon.get("/status")["backups"]
    assert run("page").startswith(f"{daemon.url}/#token=")
    run("export", tmp_path / "all.graphml")
    assert b"typed" in (tmp_path / "all.graphml").read_bytes()
    run("forget", "typed")
    assert "typed" not in daemon.names()


def test_results_are_those_of_the_same_memory_without_a_daemon(daemon, run, fresh, tmp_path):
    samples = fresh()
    daemon.learn("exported", samples)
    run("export", tmp_path / "all.saccade")
    cypher = "MATCH (i:Indicator) RETURN i.id, i.count, i.threshold ORDER BY i.id"
    with Memory(tmp_path / "copy") as copy:
        copy.restore(tmp_path / "all.saccade")
        for call in (
            lambda memory: saccade.annotate(samples, RATE_HZ, memory=memory).waves,
            lambda memory: saccade.query(cypher, memory=memory),
        ):
            pd.testing.assert_frame_equal(call(daemon.home), call(copy))


def test_no_method_of_the_memory_is_left_to_open_the_store_itself():
    public = {name for name in vars(Memory) if not name.startswith("_")}
    assert public - set(vars(SharedMemory)) == {"address", "close", "create", "exists", "home"}


def test_an_answer_of_many_pages_arrives_whole(untouched):
    numbers = saccade.query("UNWIND range(1, 2500) AS n RETURN n", memory=untouched.home)["n"]
    assert numbers.tolist() == list(range(1, 2501))


def test_errors_keep_their_kind_and_cause(untouched):
    with pytest.raises(QueryError, match="Nothing"):
        saccade.query("MATCH (n:Nothing) RETURN n", memory=untouched.home)
    with pytest.raises(InputError, match="unknown"):
        saccade.label({"unknown": "V"}, memory=untouched.home)


def test_a_second_daemon_is_refused_in_one_line(untouched):
    command = [*SACCADE, "serve", "--port", "0", "--memory", untouched.home]
    second = subprocess.run(command, capture_output=True, text=True)
    assert second.returncode == 1
    assert second.stderr == f"error: a daemon serves this memory already at {untouched.url}\n"


def test_the_daemon_survives_queries_that_pass_their_limits(untouched):
    huge = "UNWIND range(1,1000000000) AS x RETURN count(x)"
    refused = untouched.http.post("/query", json={"cypher": huge, "timeout_s": 1})
    assert refused.status_code == 400 and "past its limit" in refused.json()["detail"]
    for cypher in (huge, "MATCH (a), (b), (c), (d) RETURN a.id, b.id, c.id, d.id"):
        with pytest.raises(QueryError, match="past its limit"):
            saccade.query(cypher, timeout_s=1, memory=untouched.home)
    wide = "WITH repeat('x', 9000000) AS s UNWIND range(1, 9999) AS i RETURN s, i"
    answer = untouched.post("/query", cypher=wide)
    assert answer["truncated"] and len(answer["rows"]) < 20
    assert untouched.get("/health") == {"status": "ok"}


def test_a_recording_moves_and_a_shape_is_labelled_through_the_daemon(daemon, run, fresh, tmp_path):
    samples = fresh()
    (path := tmp_path / "typed.csv").write_bytes(as_csv(samples))
    run("learn", path, "--subject", "p17")
    assert "to subject p18" in daemon.learn("again", samples, subject="p18")["cause"]
    shape = daemon.get("/recordings/typed/beats")[0]["indicator"]
    daemon.post("/labels", answers={shape: "F"}, subject="p18")
    beats = saccade.annotate(path, memory=daemon.home).beats
    assert (beats["label"] == "F").equals(beats["indicator"] == shape)
