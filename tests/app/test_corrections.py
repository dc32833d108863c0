"""A learned recording knows its subject and its corrections, however it is read again."""

import json
import shutil
import tracemalloc
from dataclasses import replace
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import saccade
from saccade.agent.answers import nearest_answers
from saccade.daemon.consolidation import consolidation
from saccade.ingest import array_scene
from saccade.ingest.annotations import class_named
from saccade.memory.snapshot import Snapshot
from saccade.reading import Request, read_through
from tests.app.test_review import recording
from tests.signals import RATE_HZ, saved_csv

SIGNAL, TIMES, KINDS = recording(100)
TWO_LEADS = np.c_[SIGNAL, -0.6 * np.roll(SIGNAL, 5)]
ODD = set(np.flatnonzero(KINDS == "odd").tolist())


def beats(run, *words):
    return pd.read_csv(StringIO(run("annotate", *words).out))


def labelled(table, name):
    return set(table["beat"][table["label"] == name].tolist())


def rows(run, cypher):
    return [list(row.values()) for row in json.loads(run("query", cypher, "--format", "json").out)]


def subjects(run):
    return dict(rows(run, "MATCH (r:Recording) RETURN r.name, r.subject"))


def odd_question(run, name):
    asked = json.loads(run("review", name, "--budget", 3, "--format", "json").out)
    [key] = [q["indicator"] for q in asked if np.abs(TIMES - q["seconds"]).argmin() in ODD]
    return key


def reviewed(run, *options):
    """Its odd beats are answered as `odd`, and its first beat alone as `F`."""
    run("learn", saved_csv("a.csv", TWO_LEADS), *options)
    run("label", f"{odd_question(run, 'a')}=odd")
    run("label", "a", "F", "--at", TIMES[0])


@pytest.mark.parametrize(
    ("learning", "reading"),
    [
        ("--subject p17", ""),
        ("", "--subject p17"),
        ("--subject p17", "--subject p18"),
        ("", "--lead 0"),
        ("--lead 0", ""),
        ("--subject p17", "--each-lead"),
    ],
)
def test_answers_hold_with_any_subject_leads_or_path(run, learning, reading):
    reviewed(run, *learning.split())
    before = subjects(run)
    for path in ("a.csv", shutil.copy("a.csv", "copy.csv")):
        table = beats(run, path, *reading.split())
        assert (labelled(table, "odd"), labelled(table, "F")) == (ODD, {0})
    options = reading.replace("--each-lead", "").split()
    assert "Labelled F" in run("narrate", "a.csv", "--at", TIMES[0], *options).out
    assert subjects(run) == before


def test_a_beats_label_holds_in_a_lead_that_it_was_not_given_in(run):
    reviewed(run)
    assert labelled(beats(run, "a.csv", "--lead", 1), "F") == {0}
    assert "questions were answered on I and II" in run("annotate", "a.csv", "--lead", 1).err


def test_answers_on_other_leads_alone_are_said_not_to_apply(run):
    reviewed(run, "--lead", 0)
    ran = run("annotate", "a.csv", "--lead", 1)
    assert "odd" not in ran.out
    assert "the answers given on I alone do not apply" in ran.err


def test_a_file_that_was_learned_with_an_unusual_lead_is_reviewed_by_its_path(run):
    pd.DataFrame(TWO_LEADS, columns=["probe", "ECG"]).to_csv("a.csv", index=False)
    run("learn", "a.csv", "--fs", RATE_HZ, "--lead", "probe")
    assert "probe" in run("review", "a.csv", "--fs", RATE_HZ).out
    refused = run("review", "a.csv", "--fs", RATE_HZ, "--lead", "ECG", fails=True)
    assert "not been learned with these leads" in refused.err


def test_answers_reach_the_subjects_other_learned_recordings_unasked(run):
    reviewed(run, "--subject", "p17")
    run("learn", saved_csv("b.csv", TWO_LEADS[: 50 * RATE_HZ]), "--subject", "p17")
    table = beats(run, "b.csv")
    assert labelled(table, "odd") == ODD & set(table["beat"]) and not labelled(table, "F")


def test_an_open_memory_knows_a_new_recordings_subject_at_once(run):
    reviewed(run, "--subject", "p17")
    later = TWO_LEADS[: 50 * RATE_HZ]
    with saccade.Memory() as memory:
        saccade.learn(later, RATE_HZ, unit="mV", subject="p17", memory=memory)
        assert labelled(saccade.annotate(later, RATE_HZ, memory=memory).beats, "odd")
        assert memory.check() == []


def test_naming_another_subject_moves_the_recording_and_its_answers(run):
    reviewed(run, "--subject", "p17")
    saved_csv("next.csv", TWO_LEADS[: 50 * RATE_HZ])
    assert "`learn --subject` moves it" in run("annotate", "a.csv", "--subject", "p18").err
    assert "moved from subject p17 to subject p18" in run("learn", "a.csv", "--subject", "p18").err
    assert "unchanged" in run("learn", "a.csv").err
    assert subjects(run) == {"a": "p18"}
    assert labelled(beats(run, "a.csv"), "odd") == ODD
    assert labelled(beats(run, "next.csv", "--subject", "p18"), "odd")
    assert not labelled(beats(run, "next.csv", "--subject", "p17"), "odd")
    run("check")


def test_learning_other_leads_keeps_the_subject_and_shares_the_labels(run):
    reviewed(run, "--subject", "p17")
    run("learn", "a.csv", "--lead", 0)
    assert rows(run, "MATCH (r:Recording) RETURN r.subject") == [["p17"]] * 2
    assert run("learn", "a.csv", "--subject", "p18").err.count("moved") == 1
    assert rows(run, "MATCH (r:Recording) RETURN r.subject") == [["p18"]] * 2
    run("label", "a.csv", "Q", "--at", TIMES[0], "--lead", 0)
    for options in ([], ["--lead", 0]):
        assert labelled(beats(run, "a.csv", *options), "Q") == {0}
        assert "Q: 1" in run("narrate", "a.csv", *options).out


@pytest.mark.parametrize("cut", [0, 2])
def test_a_file_that_has_grown_is_one_recording_with_its_labels(run, cut):
    """With `cut`, the beginning ends in the middle of a number."""
    whole = "ECG\n" + "".join(f"{round(1000 * value) + 5000}\n" for value in SIGNAL)
    Path("a.csv").write_text(whole[: 4 + 5 * 50 * RATE_HZ - cut])
    run("learn", "a.csv", "--fs", RATE_HZ, "--subject", "p17")
    question = odd_question(run, "a")
    run("label", "a", "F", "--at", TIMES[0])
    Path("a.csv").write_text(whole)
    assert labelled(beats(run, "a.csv", "--fs", RATE_HZ), "F") == {0}
    assert "Labelled F" in run("narrate", "a", "--at", TIMES[0]).out
    assert "it has grown" in run("learn", "a.csv", "--fs", RATE_HZ).err
    assert rows(run, "MATCH (r:Recording) RETURN r.subject, r.seconds") == [
        ["p17", len(SIGNAL) / RATE_HZ]
    ]
    run("label", f"{question}=odd")
    run("label", "a", "Q", "--at", TIMES[0])
    table = beats(run, "a.csv", "--fs", RATE_HZ)
    assert (labelled(table, "odd"), labelled(table, "Q")) == (ODD, {0})
    run("check")
    counts = (
        "MATCH (i:Indicator) WHERE i.role <> 'question' RETURN i.role, sum(i.count) ORDER BY i.role"
    )
    grown = rows(run, counts)
    shutil.rmtree("memory")
    run("learn", "a.csv", "--fs", RATE_HZ)
    assert rows(run, counts) == grown


def test_a_grown_file_is_recognised_though_its_rate_and_gaps_come_out_differently(run):
    saved_csv("a.csv", SIGNAL[: 50 * RATE_HZ])
    run("learn", "a.csv")
    run("label", "a", "F", "--at", TIMES[30])
    longer = np.insert(SIGNAL, [99, 999], np.nan)
    table = np.c_[np.arange(len(longer)) / 359.9, longer]
    np.savetxt("a.csv", table, "%.6f", ",", header="time (s),I (mV)", comments="")
    assert "it has grown" in run("learn", "a.csv").err
    assert labelled(beats(run, "a.csv"), "F") == {30}


def test_a_grown_file_keeps_the_landmarks_that_its_beginning_discovered(run):
    run("init", "--blank")
    run("teach", saved_csv("a.csv", SIGNAL[: 50 * RATE_HZ]), "--at", TIMES[0], "--name", "R")
    run("learn", "a.csv")
    found = "MATCH (i:Indicator {kind: 'family', origin: 'discovered'}) RETURN i.id ORDER BY i.id"
    names = {key: f"wave {number}" for number, [key] in enumerate(rows(run, found))}
    saccade.label(names)
    run("learn", saved_csv("a.csv", SIGNAL))
    assert set(saccade.annotate("a.csv").waves["landmark"]) > set(names.values()) > set()
    run("check")


def test_a_walk_under_way_can_name_a_shape_that_only_an_outgrown_beginning_had(run):
    run("learn", saved_csv("a.csv", SIGNAL[: 50 * RATE_HZ]))
    with saccade.Memory() as memory:
        scene = array_scene(SIGNAL[RATE_HZ:], RATE_HZ)
        [walked] = read_through(scene, memory.snapshot(), Request(lesson=True))
        [whole] = read_through(
            array_scene(-SIGNAL, RATE_HZ),
            Snapshot.of(memory.snapshot().structure),
            Request(lesson=True),
        )
        memory.commit(replace(whole.lesson, replaces=[memory.recording("a").id]))
        assert memory.commit(walked.lesson) and memory.check() == []


def test_another_signal_at_the_same_path_is_another_recording(run):
    reviewed(run)
    ran = run("learn", saved_csv("a.csv", np.r_[TWO_LEADS[100:], TWO_LEADS[:200]]))
    assert "its path held another signal" in ran.err
    assert not labelled(beats(run, "a.csv"), "odd")
    assert len(rows(run, "MATCH (r:Recording) RETURN r.id")) == 2


def test_learning_a_moved_file_updates_a_dead_path_and_no_live_one(run):
    def source():
        return Path(rows(run, "MATCH (r:Recording) RETURN r.source")[0][0]).name

    run("learn", saved_csv("a.csv", SIGNAL))
    run("learn", shutil.copy("a.csv", "b.csv"))
    assert source() == "a.csv"
    saved_csv("a.csv", -SIGNAL)
    assert "is now read from" in run("learn", "b.csv").err
    run("learn", shutil.move("b.csv", "c.csv"))
    assert source() == "c.csv"
    assert "Attention" in run("narrate", "a", "--at", TIMES[9]).out


def odd_shape(run, *words):
    [shape] = set(beats(run, *words)["indicator"][sorted(ODD)[:5]])
    return shape


def test_a_shapes_label_is_for_its_beats_in_one_subject(run):
    run("learn", saved_csv("a.csv", SIGNAL), "--subject", "p17")
    shape = odd_shape(run, "a.csv")
    assert f"for subject p17: {len(ODD)} beats" in run("label", f"{shape}=n").err
    assert labelled(beats(run, "a.csv"), "N") >= ODD
    run("label", f"{shape}=odd")
    assert f"odd: {len(ODD)}" in run("narrate", "a").out
    saved_csv("b.csv", SIGNAL[: 50 * RATE_HZ])
    assert labelled(beats(run, "b.csv", "--subject", "p17"), "odd")
    run("learn", "b.csv")
    assert not labelled(beats(run, "b.csv"), "odd")
    assert "subject p17 and b have" in run("label", f"{shape}=F", fails=True).err
    run("label", f"{shape}=F", "--subject", "b")
    assert labelled(beats(run, "a.csv"), "odd") == ODD
    run("forget", "a")
    table = beats(run, "b.csv")
    assert labelled(table, "F") == ODD & set(table["beat"])
    run("check")


def test_the_later_of_a_shapes_label_and_an_answer_prevails(run):
    run("learn", saved_csv("a.csv", SIGNAL))
    question, shape = odd_question(run, "a"), odd_shape(run, "a.csv")
    for key, name in [(question, "one"), (shape, "two"), (question, "one"), (shape, "two")]:
        run("label", f"{key}={name}")
        assert labelled(beats(run, "a.csv"), name) == ODD


def test_synonyms_and_symbols_name_their_class():
    names = {"V": "PVC pvc Vpb v E r", "S": "PAC apc a A J s SVEB", "N": "Normal n L l R e j"}
    names |= {"F": "f Fusion", "Q": "/ ? q", None: "paced artifact LBBB x"}
    assert {meant: {class_named(n) for n in each.split()} for meant, each in names.items()} == {
        meant: {meant} for meant in names
    }


def test_the_summary_counts_synonyms_as_their_class_and_other_names_apart(run):
    reviewed(run)
    run("label", "a", "ODD", "--at", TIMES[1])
    [row] = saccade.summarise("a.csv").to_dict("records")
    assert row["other_beats"] == len(ODD) + 2
    assert row["other_labels"] == f"odd: {len(ODD) + 1}; F: 1"
    [[question]] = rows(run, "MATCH (q:Indicator {label: 'odd'}) WHERE q.count > 1 RETURN q.id")
    run("label", f"{question}=PVC")
    assert f"{row['v_beats'] + len(ODD)} V beats" in run("narrate", "a").out


def test_a_shape_is_labelled_under_the_id_that_annotate_gives_it_now(run, data):
    """Walked again, most of 209's beats recall another shape than they were learned with."""
    then = pd.read_csv(StringIO(run("learn", data / "mitdb", "--beats", "-").out))
    now = beats(run, data / "mitdb/209")["indicator"]
    shape = now.mode()[0]
    assert shape != then["indicator"][then["record"] == 209].mode()[0]
    assert "--subject" in run("label", f"{shape}=odd", fails=True).err
    run("label", f"{shape}=odd", "--subject", "209")
    odd = labelled(beats(run, data / "mitdb/209"), "odd")
    assert odd >= set(now.index[now == shape])
    assert f"odd: {len(odd)}" in run("narrate", "209").out


def test_a_shapes_label_reaches_the_same_beats_of_a_later_recording_in_every_view(run, data):
    """209's usual beats recall an earlier patient's shape when learned, and their own after."""
    records = (data / "mitdb/RECORDS").read_text().split()
    run("learn", *(data / "mitdb" / name for name in records[: records.index("209")]))
    run("learn", saved_csv("a.csv", SIGNAL), "--subject", "p17")
    shape = beats(run, record := data / "mitdb/209")["indicator"].mode()[0]
    run("label", f"{shape}=odd", "--subject", "p17")
    odd = labelled(saccade.learn(record, subject="p17").beats, "odd")
    now = beats(run, record)
    assert (now["indicator"][sorted(odd)] != shape).sum() > 2000
    assert labelled(now, "odd") == odd
    assert f"odd: {len(odd)}" in run("narrate", "209").out
    assert "Labelled odd" in run("narrate", "209", "--at", now["seconds"][max(odd)]).out


def test_a_label_outlives_consolidation_and_the_forgetting_of_another_patient(run, data):
    run("learn", data / "mitdb")
    run("label", "117", "F", "--at", 724.12)
    with saccade.Memory() as memory:
        assert memory.commit(consolidation(memory))
    run("forget", "108")
    assert len(labelled(beats(run, data / "mitdb/117"), "F")) == 1
    run("review", "117")
    run("check")


def test_many_answers_take_little_memory_in_a_long_recording():
    random = np.random.default_rng(0)
    descriptions = random.integers(-9, 9, (200_000, 22), np.int8)
    answers = descriptions[:1000] / np.float32(48)
    tracemalloc.start()
    nearest = nearest_answers(descriptions, answers)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert nearest[:1000].tolist() == list(range(1000))
    assert peak < 50e6
