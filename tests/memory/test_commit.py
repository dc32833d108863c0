from dataclasses import replace

import numpy as np
import pytest

from saccade.errors import InputError, StoreError
from saccade.memory.graph import Firing, Graph, Lesson, Link, Trials
from saccade.memory.lifecycle import RETIRED_AFTER
from tests.memory.lessons import control, family, history, lesson, nudged, teaching, vector
from tests.memory.probes import ask, exported, node, trials


def test_a_lesson_reads_back_whole(learned):
    first = history()[1]
    assert learned.has_recording("rec-a") and not learned.has_recording("a")
    assert learned.recording("a") == learned.recording("rec-a") == first.recording
    assert learned.surprises("rec-a") == first.surprises
    assert {f.indicator: (f.count, f.vector.tolist()) for f in learned.firings("rec-a")} == {
        f.indicator: (f.count, f.vector.tolist()) for f in first.firings
    }
    assert [one.id for one in learned.indicators(["odd", "nothing", "T_on"])] == ["odd", "T_on"]
    status = learned.status()
    assert (status["recordings"], status["surprises"], status["seconds"]) == (3, 7, 30)
    assert status["shapes"] == {"established": 2, "merged": 1, "provisional": 1}
    assert learned.check() == []


def test_learning_anything_twice_changes_nothing(learned):
    before, commit = exported(learned), learned.snapshot().commit
    assert [learned.commit(one) for one in history()] == [False] * 4
    assert (exported(learned), learned.snapshot().commit) == (before, commit)


def test_recordings_committed_together_count_once_and_part_again(learned):
    fresh = lesson("d", {"new": (vector(7), 3)}, {"normal": (vector(1), 2)}, surprises=1)
    again = replace(lesson("e", seen={"new": (nudged(7, 0.1), 2)}), surprises=[])
    before = exported(learned)
    with pytest.raises(InputError, match="no indicator"):
        learned.commit_together([fresh, lesson("f", seen={"unknown": (vector(8), 1)})])
    assert exported(learned) == before

    assert learned.commit_together([history()[1], fresh, again, fresh]) == ["rec-d", "rec-e"]
    new = node(learned, "new")
    assert (new.count, new.state, new.source) == (5, "established", "rec-d")
    assert trials(learned, "new")["T_peak"].tried == 5
    assert ask(learned, "MATCH (r:Recording {name: 'e'}) RETURN r.ordinal") == [[5]]
    assert learned.surprises("rec-d") == fresh.surprises
    assert learned.check() == []
    learned.forget("d")
    assert (node(learned, "new").count, trials(learned, "new")["T_peak"].tried) == (2, 2)
    assert learned.check() == []


def test_counts_and_trials_add_up(learned):
    assert node(learned, "QRS_peak").count == 10 + 10 + 8 + 8
    cypher = "MATCH (:Indicator {id: 'QRS_peak'})-[c:CONTROL]->(:Indicator {id: 'T_peak'}) RETURN c"
    [[edge]] = ask(learned, cypher)
    assert (edge["tried"], edge["confirmed"], edge["origin"]) == (36, 36, "taught")
    assert edge["offset_ms"] == pytest.approx((10 * 250 + 26 * 252) / 36)
    assert edge["spread_ms"] == pytest.approx((25 + 4 * 10 * 26 / 36**2) ** 0.5)


def test_a_near_shape_becomes_an_alias_and_later_lessons_resolve_through_it(learned):
    assert (node(learned, "twin").state, node(learned, "twin").count) == ("merged", 0)
    assert learned.surprises("rec-b")[0].spawned == "twin"
    stale = lesson("d", seen={"twin": (vector(1), 1), "normal": (nudged(1, 0.4), 3)}, surprises=1)
    learned.commit(replace(stale, surprises=[replace(stale.surprises[0], expected="twin")]))
    [pooled] = [firing for firing in learned.firings("rec-d") if firing.vector.size]
    assert (pooled.indicator, pooled.count) == ("normal", 4)
    assert pooled.vector == pytest.approx(nudged(1, 0.3))
    assert node(learned, "normal").count == trials(learned, "normal")["T_on"].tried == 22
    assert np.array_equal(node(learned, "normal").vector, vector(1))
    assert learned.surprises("rec-d")[0].expected == "normal"
    assert trials(learned, "twin") == {}
    assert learned.check() == []


def test_within_a_lesson_the_more_frequent_shape_survives(memory):
    new = {"rare": (vector(1), 1), "usual": (nudged(1, 0.74), 2), "apart": (nudged(1, -0.1), 1)}
    memory.commit(lesson("a", new))
    merges = {(e.source, e.target) for e in memory.graph().links if e.kind == "MERGED_INTO"}
    assert merges == {("rare", "apart")}
    memory.commit(lesson("b", {"x": (vector(2), 1), "y": (nudged(2, 0.7), 3)}))
    assert [node(memory, key).state for key in "xy"] == ["merged", "established"]


def test_a_shape_gets_controls_only_once_established(memory):
    memory.commit(lesson("a", {"s": (vector(1), 3)}))
    assert (node(memory, "s").state, trials(memory, "s")) == ("provisional", {})
    memory.commit(lesson("b", seen={"s": (vector(1), 1)}))
    assert (node(memory, "s").state, trials(memory, "s")["T_on"].tried) == ("established", 1)


def test_a_shape_that_never_recurs_retires_and_can_return(memory):
    memory.commit(lesson("first", {"lone": (vector(1), 1), "again": (vector(2), 1)}))
    for n in range(RETIRED_AFTER):
        assert memory.snapshot().shapes.recall(vector(1)[None]).id == "lone"
        memory.commit(lesson(str(n), seen={"again": (vector(2), 1)} if n == 3 else {}))
    assert [node(memory, key).state for key in ("lone", "again")] == ["retired", "provisional"]
    assert memory.snapshot().shapes.recall(vector(1)[None]) is None
    assert memory.surprises("rec-first")[0].spawned == "lone"
    memory.commit(lesson("last", {"lone": (vector(1), 1)}))
    assert memory.snapshot().shapes.recall(vector(1)[None]).count == 2
    assert memory.check() == []


def test_a_revision_can_be_undone_and_redone(learned):
    answers = [Lesson(revisions={"twin": {"label": label}}) for label in "VVNV"]
    assert [learned.commit(answer) for answer in answers] == [True, False, True, True]
    assert node(learned, "normal").label == "V"


def test_a_stored_shape_that_is_merged_leaves_its_sightings_to_the_survivor(learned):
    learned.commit(lesson("d", seen={"odd": (nudged(3, 1), 1), "wide": (vector(3), 3)}))
    link = Link("MERGED_INTO", "odd", "wide")
    merge = Lesson(Graph(links=[link]), revisions={"odd": {"state": "merged"}})
    assert learned.commit(merge) and not learned.commit(merge)
    assert learned.snapshot().shapes.recall(vector(2)[None]) is None
    assert learned.snapshot().shapes.recall(vector(3)[None]).count == 12
    [pooled] = [firing for firing in learned.firings("rec-d") if firing.vector.size]
    assert (pooled.indicator, pooled.count) == ("wide", 4)
    assert pooled.vector == pytest.approx(nudged(3, 0.25))
    assert learned.check() == []
    for name in "bcd":
        learned.forget(name)
    assert np.array_equal(node(learned, "wide").vector, vector(2)) and learned.check() == []


def test_values_of_any_size_and_text_of_any_kind_survive(memory):
    name = "o'Brien\"}) DETACH DELETE x // $id \\ é心\n"
    beats = np.random.default_rng(0).bytes(20_000_000)
    memory.commit(lesson(name, {name: (vector(1), np.int64(2**33))}, beats=beats, story=name))
    memory.commit(lesson("b", {"small": (vector(2), 127)}, {name: (vector(1), 200)}))
    memory.commit(lesson("c", seen={"small": (vector(2), 127)}))
    memory.close()
    assert memory.recording(name).beats == beats
    assert memory.surprises(f"rec-{name}")[0].story == {"told": name}
    assert [node(memory, key).count for key in (name, "small")] == [2**33 + 200, 254]
    assert memory.check() == []


def test_a_name_must_pick_out_one_recording(learned):
    namesake = lesson("d")
    learned.commit(replace(namesake, recording=replace(namesake.recording, name="a")))
    with pytest.raises(InputError, match="rec-a, rec-d"):
        learned.recording("a")
    with pytest.raises(InputError, match="no recording 'z'"):
        learned.recording("z")


def test_a_bad_lesson_leaves_the_memory_as_it_was(learned):
    sound = lesson("x", {"fresh": (vector(7), 5)})
    impossible = replace(control("T_on", "T_off", 1), trials=Trials("T_on", "T_off", 1, 2, 0, 0))
    before = exported(learned)
    for bad, cause in [
        (lesson("x", seen={"stranger": (vector(7), 1)}), "no indicator 'stranger'"),
        (lesson("x", {"s": (vector(7, 8), 1)}), "another retina"),
        (lesson("x", {"s": (vector(7) * np.nan, 1)}), "finite"),
        (lesson("x\udcff"), "Unicode"),
        (replace(sound, surprises=sound.surprises * 2), "two surprises"),
        (Lesson(firings=[Firing("T_on", 1)]), "no recording"),
        (Lesson(Graph([family("f", state="lost")])), "state of f"),
        (Lesson(Graph(controls=[impossible])), "impossible trials"),
        (Lesson(revisions={"odd": {"count": "3"}}), "only the name"),
        (Lesson(revisions={"odd": {"state": "merged"}}), "MERGED_INTO"),
    ]:
        with pytest.raises(InputError, match=cause):
            learned.commit(bad)
    assert exported(learned) == before


def test_an_error_late_in_a_transaction_commits_none_of_it(learned):
    sound = lesson("x", {"fresh": (vector(7), 5)})
    before = exported(learned)
    with pytest.raises(StoreError):
        learned.commit(replace(sound, surprises=[replace(sound.surprises[0], id="a-s0")]))
    assert exported(learned) == before
    assert learned.snapshot().shapes.recall(vector(7)[None]) is None
    assert learned.commit(sound) and learned.check() == []


def test_a_blank_memory_can_be_taught(memory):
    memory.create(blank=True)
    assert memory.status()["indicators"] == 0 and memory.check() == []
    assert memory.commit(teaching())
    assert node(memory, "T_on").settings == {"rate_hz": 250}
