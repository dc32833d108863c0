import json
from concurrent.futures import ThreadPoolExecutor
from threading import Condition, Event

import numpy as np
import pytest

from saccade.errors import QueryError, StoreError
from saccade.memory.cypher import reading_statement
from saccade.memory.memory import Memory
from tests.memory.documented import documented_queries
from tests.memory.lessons import OFFSETS_MS, lesson
from tests.memory.probes import ask, exported

EXAMPLES = {"recording": "a", "indicator": "normal", "subject": "subject-b"}
LIGHT = """MATCH (a:Indicator), (b:Indicator), (c:Indicator)
WHERE a.id IN $ten AND b.id IN $ten AND c.id IN $ten RETURN a.id, b.id, c.id"""
TEN = {"ten": [*OFFSETS_MS, "QRSuT"]}
FIRST_ROWS = {
    "What follows a QRS?": pytest.approx(["QRS_off", 51.44, 5.08], abs=0.01),
    "Which expectations fail most often?": ["QRS_peak", "P_off", 1.0],
    "What is each composite made of?": ["QRSuT", "QRS_peak"],
    "Which shapes are the most common?": ["normal", 18],
    "Which shapes does this recording have?": ["normal", "established", 9],
    "Which recordings share this shape?": ["a", "subject-a", 9],
    "Where does this shape have its waves?": ["P_on", -189.0, 18],
    "Which recordings resemble this one?": ["b", 1],
    "What surprised it most?": ["a", 1.5, 6.0],
    "What was unexpected in this recording?": [0.0, "II", "QRS_peak", 3.0],
    "Where did this node come from?": ["a", 0.0, "II", 3.0],
    "Which shapes turned out to be duplicates?": ["twin", "normal"],
    "What does it know of this subject?": ["b", 10.0, 3],
    "Is it still learning?": [2, "b", 2],
}


@pytest.fixture(autouse=True)
def light_queries_stay_in_this_process(monkeypatch):
    """However slow the machine is."""
    monkeypatch.setattr("saccade.memory.query_process.LIGHT_S", 600)


def test_every_documented_question_has_its_answer(learned):
    answers = {title: ask(learned, q, **EXAMPLES) for title, q in documented_queries().items()}
    assert {title: rows[0] for title, rows in answers.items()} == FIRST_ROWS


def test_values_have_one_form_on_both_stores(learned):
    answer = learned.query(
        "MATCH p = (s:Surprise {id: 'b-s0'})-[:SPAWNED]->(i)-[f:MERGED_INTO]->(k) "
        "RETURN s, f, i.vector AS glimpse, sum(k.count) AS beats, p, [1, 2] AS list, {a: 1} AS map"
    )
    assert answer.columns == ["s", "f", "glimpse", "beats", "p", "list", "map"]
    [[surprise, edge, glimpse, beats, path, *rest]] = json.loads(json.dumps(list(answer.rows)))
    story = '{"told":"b"}'
    assert surprise == {"id": "b-s0", "bits": 3, "seconds": 0, "lead": "II", "story": story}
    assert (edge, glimpse, beats, rest) == ({}, "<128 bytes>", 18, [[1, 2], {"a": 1}])
    assert [step.get("id") for step in path] == ["b-s0", None, "twin", None, "normal"]
    cypher = "MATCH (:Indicator {id: 'twin'})-[e:MERGED_INTO*1..2]->(k) RETURN e"
    assert ask(learned, cypher) == [[[{}]]]
    assert learned.query("MATCH (r:Recording {id: 'z'}) RETURN r.id AS id").columns == ["id"]


def test_the_dialects_differ_as_documented(learned, address, folder):
    def both(embedded, neo4j):
        return embedded if address == folder else neo4j

    cypher = (
        f"MATCH (r:Recording {{name: 'a'}})<-[f:FIRED_IN]-(:Indicator {{id: 'odd'}}) "
        f"RETURN ['x', 'y'][1], substring('abc', 1, 2), log(100), labels(r), "
        f"{both('label(f), CAST(1 AS STRING)', 'type(f), toString(1)')}, r.NAME"
    )
    ours = ["x", "ab", pytest.approx(2), "Recording", "FIRED_IN", "1", "a"]
    theirs = ["y", "bc", pytest.approx(4.6, abs=0.01), ["Recording"], "FIRED_IN", "1", None]
    assert ask(learned, cypher) == [both(ours, theirs)]
    there_and_back = "MATCH (:Indicator {id: 'twin'})-[:MERGED_INTO*2..2]-(i) RETURN i.id"
    assert ask(learned, there_and_back) == both([["twin"]], [])


def test_parameters_stay_values(learned):
    text = "'; MATCH (n) DETACH DELETE n //"
    assert ask(learned, "RETURN $text, $n", text=text, n=np.int64(3), spare=1) == [[text, 3]]
    maps = [{"a": 1, "b": 2}, {"b": 4, "a": 3}]
    assert ask(learned, "UNWIND $maps AS m RETURN m.a", maps=maps) == [[1], [3]]
    assert ask(learned, "RETURN $a + $a", a=100) == [[200]]
    assert ask(learned, "UNWIND [1, 2] AS n RETURN n-$a LIMIT $b", a=-2, b=1) == [[3]]
    assert ask(learned, "RETURN $nan", nan=float("nan")) == [[None]]
    assert ask(learned, "MATCH (r:Recording) WHERE r.id IN $ids RETURN r.id", ids=[]) == []
    assert ask(learned, "RETURN 'CREATE; //' AS `set` /* DELETE */ ; // done") == [["CREATE; //"]]


def test_a_number_finds_the_recording_that_it_names(learned):
    learned.commit(lesson("119"))
    cypher = "MATCH (r:Recording {name: $n}) WHERE r.name = $n AND r.ordinal < $n RETURN r.id, $n"
    assert ask(learned, cypher, n=119) == [["rec-119", 119]]


@pytest.mark.parametrize(
    "cypher",
    [
        "",
        "// nothing",
        "CREATE (:Recording {id: 'x'})",
        "MATCH (n) DETACH DELETE n",
        "MATCH (i:Indicator) WITH i, 1.5 AS x sEt i.count = 0",
        "MATCH (i:Indicator) WHERE i.count > 1.SET i.count = 0",
        "MATCH (i:Indicator) WHERE i.count > 1SET i.count = 0",
        "MATCH (i:Indicator) WHERE i.count > 0x1 /**/SET/**/ i.count = 0",
        "RETURN 1; RETURN 2",
        "COMMIT; CREATE (:Recording {id: 'x'})",
        "LOAD FROM 'beats.csv' RETURN *",
        "WITH 1 AS x LOAD CSV FROM 'file:///beats.csv' AS row RETURN row",
        "COPY (MATCH (n) RETURN n) TO 'out.csv'",
        "EXPORT DATABASE 'out'",
        "INSTALL json",
        "LOAD EXTENSION json",
        "CALL read_csv_serial('beats.csv') RETURN *",
        "RETURN apoc.cypher.runFirstColumn('RETURN 1', {})",
        "RETURN `apoc.version`()",
        "RETURN 'open",
        "RETURN 1 /* open",
        "RETURN '\\u0027'",
        "RETURN $missing",
        "RETURN " + "(" * 500 + "1" + ")" * 500,
    ],
)
def test_only_a_single_reading_statement_gets_through(cypher):
    with pytest.raises(QueryError):
        reading_statement(cypher, {})


def test_a_failing_query_gives_one_line_and_changes_nothing(learned):
    before = exported(learned)
    for cypher in ("MATCH (n RETURN n", "RETURN nonsense(1)", "RETURN 1 / 0", "CREATE (n)"):
        with pytest.raises(QueryError) as raised:
            ask(learned, cypher)
        assert "\n" not in str(raised.value)
    # Past the guard, the transaction itself is read-only.
    with pytest.raises(QueryError):
        list(learned._store.stream("MATCH (i:Indicator) SET i.count = 0", {}, 5))
    assert exported(learned) == before


def test_a_runaway_query_is_stopped(learned):
    nodes = ", ".join(f"({name}:Indicator)" for name in "abcdefgh")
    total = " + ".join(f"{name}.count" for name in "abcdefgh")
    with pytest.raises(QueryError, match=r"limit of 0\.2 s"):
        list(learned.query(f"MATCH {nodes} RETURN sum({total})", timeout_s=0.2).rows)
    assert ask(learned, "RETURN 1") == [[1]]


@pytest.mark.parametrize("cypher", [LIGHT, "UNWIND range(1, 1000) AS n RETURN n"])
def test_a_half_read_result_blocks_nothing(learned, cypher):
    rows = learned.query(cypher, TEN).rows
    next(rows)
    learned.backup()
    assert len(list(rows)) == 999


def test_a_rewrite_waits_for_a_query_that_is_being_read(embedded, monkeypatch):
    def wait(timeout=None):
        stopped.set()
        return Condition.wait(calm, timeout)

    rows = embedded.query(LIGHT, TEN).rows
    calm, stopped = embedded._store._database._calm, Event()
    monkeypatch.setattr(calm, "wait", wait)
    monkeypatch.setattr("saccade.memory.embedded.PATIENCE_S", 600)
    with ThreadPoolExecutor() as pool:
        forgetting = pool.submit(embedded.forget, "a")
        forgetting.add_done_callback(lambda _: stopped.set())
        stopped.wait()
        assert not forgetting.done()
        assert len(list(rows)) == 1000
    assert forgetting.result()["name"] == "a"


def test_reading_on_after_close_is_an_error(embedded):
    rows = embedded.query(LIGHT, TEN).rows
    embedded.close()
    with pytest.raises(StoreError, match="closed"):
        list(rows)


def test_distinct_queries_do_not_fill_the_buffer_pool(folder, starter, monkeypatch):
    monkeypatch.setattr("saccade.memory.ladybug_database.BUFFER_POOL_BYTES", 256 << 20)
    with Memory(folder, starter) as memory:
        memory.create()
        for n in range(1500):
            cypher = f"MATCH (i:Indicator) WHERE i.count < $n OR i.count < {n} RETURN count(*)"
            assert ask(memory, cypher, n=10.5) == [[28]]
