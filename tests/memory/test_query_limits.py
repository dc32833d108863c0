"""Time and memory limits hold for any query, and count only the query's own time."""

import os
import subprocess
import sys
import time

import psutil
import pytest

import saccade
from saccade.errors import QueryError
from saccade.memory.cypher import reading_statement
from saccade.memory.light_queries import is_light
from saccade.memory.memory import Memory
from tests.daemon.served import has_ended, until
from tests.memory.documented import documented_queries
from tests.memory.lessons import lesson
from tests.memory.probes import ask

HUGE_LIST = "UNWIND range(1,1000000000) AS x RETURN count(x)"
ENDLESS = "UNWIND range(1,99999) AS a UNWIND range(1,99999) AS b UNWIND range(1,99) AS c "
ENDLESS += "RETURN max(a * b % c)"
HEAVY = [
    HUGE_LIST,
    "RETURN repeat('abcdefgh', 400000000)",
    "WITH 'ab' AS s " + "WITH s + s AS s " * 40 + "RETURN size(s)",
    "WITH 1 AS s WITH [s, s] AS s RETURN s",
    "WITH 1 AS s WITH {a: s, b: s} AS s RETURN s",
    "MATCH p = (a)-[*1..30]-(b) RETURN count(p)",
    "MATCH (a), (b), (c) RETURN collect(a.id)",
    "MATCH " + "(a)--" * 20 + "(b) RETURN 1",
]


def query_processes(parent=None):
    children = psutil.Process(parent).children()
    return [c for c in children if not has_ended(c) and "query_process" in " ".join(c.cmdline())]


def test_documented_queries_are_light_and_those_that_build_values_are_not():
    examples = dict.fromkeys(["recording", "indicator", "subject"], "a")
    for cypher in documented_queries().values():
        assert is_light(*reading_statement(cypher, examples)), cypher
    assert [cypher for cypher in HEAVY if is_light(cypher, {})] == []
    assert not is_light("RETURN $long", {"long": "x" * 100_000})


@pytest.mark.parametrize("cypher", HEAVY[:2])
def test_a_query_is_stopped_at_its_memory_limit_and_leaves_nothing(embedded, folder, cypher):
    with pytest.raises(QueryError, match="limit of 1 GB of memory"):
        embedded.query(cypher, timeout_s=600)
    assert (query_processes(), list(folder.glob("query-*"))) == ([], [])
    assert embedded.commit(lesson("d")) and embedded.check() == []


@pytest.mark.parametrize(
    "cypher", [ENDLESS, "MATCH (a), (b), (c), (d), (e), (f) RETURN a, b, c, d, e, f"]
)
def test_a_query_is_stopped_at_its_time_limit_also_while_it_gives_rows(learned, cypher):
    with pytest.raises(QueryError, match=r"limit of 0\.5 s"):
        for _ in learned.query(cypher, timeout_s=0.5).rows:
            pass
    assert ask(learned, "RETURN 1") == [[1]]


def test_the_server_is_told_to_stop_too(server, starter):
    with Memory(server.address, starter) as memory:
        memory.create()
        with pytest.raises(QueryError, match="limit"):
            memory.query(ENDLESS, timeout_s=0.2)
    until(lambda: len(server.run("SHOW TRANSACTIONS YIELD transactionId")) == 1)


def test_the_readers_pauses_do_not_count(learned):
    ask(learned, cypher := "UNWIND range(1, 5000) AS n RETURN n")
    rows = learned.query(cypher, timeout_s=3).rows
    next(rows)
    time.sleep(3.5)
    assert len(list(rows)) == 4999


def test_a_memory_that_does_not_exist_has_the_same_limits(folder, starter):
    with Memory(folder, starter) as memory:
        assert ask(memory, "MATCH (i:Indicator) RETURN count(i) + 0") == [[28]]
        with pytest.raises(QueryError, match="limit"):
            memory.query(HUGE_LIST, timeout_s=1)
    assert not folder.exists()


def test_a_query_apart_sees_the_last_commit_and_its_stored_values(embedded):
    embedded.commit(lesson("d", surprises=1, story="just now"))
    cypher = "MATCH (s:Surprise {id: 'd-s0'}) RETURN s.story, 1 + 1"
    assert ask(embedded, cypher) == [['{"told":"just now"}', 2]]


def test_a_data_frame_is_not_filled_without_end(embedded, monkeypatch):
    monkeypatch.setattr("saccade.api.MOST_BYTES", 1 << 20)
    with pytest.raises(QueryError, match="add a LIMIT"):
        saccade.query("MATCH (a), (b), (c) RETURN a, b, c", memory=embedded)


@pytest.mark.parametrize("cypher", [ENDLESS, "RETURN " + "+".join(["1"] * 30_000)], ids=len)
def test_a_query_ends_with_the_command_that_asked(embedded, folder, cypher):
    embedded.close()
    command = [sys.executable, "-m", "saccade", "query", cypher, "--memory", os.fspath(folder)]
    with subprocess.Popen([*command, "--timeout", "9999"]) as asking:
        [apart] = until(lambda: query_processes(asking.pid))
        until(lambda: apart.cpu_times().user > 1.5)
        asking.kill()
    until(lambda: has_ended(apart))
    assert embedded.check() == [] and list(folder.glob("query-*")) == []
