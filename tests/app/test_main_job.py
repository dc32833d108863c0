import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wfdb

import saccade
from benchmarks.scoring import judge_beats
from tests.signals import RATE_HZ, beat_times, ecg, same_times

SPAWNED = """MATCH (s:Surprise)-[:SPAWNED]->(i:Indicator {id: $id}), (s)-[:SEEN_IN]->(r:Recording)
RETURN i.origin AS origin, s.bits AS bits, s.seconds AS seconds, r.name AS record"""
COUNTS = "MATCH (i:Indicator) RETURN count(i) AS nodes, sum(i.count) AS sightings"


def saved(path, signal=None):
    Path(path).parent.mkdir(exist_ok=True)
    np.savetxt(path, ecg(beat_times()) if signal is None else signal, fmt="%.4f")
    return path


def test_119_spawns_a_ventricular_shape_that_can_be_queried_and_narrated(data, run):
    record = data / "mitdb/119"
    run("learn", record, "--beats", "beats.csv")
    beats = judge_beats(data / "mitdb", pd.read_csv("beats.csv", dtype={"record": str}), ["119"])
    shape = beats[beats["truth"] == "V"]["indicator"].mode()[0]
    assert set(beats[beats["indicator"] == shape]["truth"].dropna()) == {"V"}

    (row,) = json.loads(run("query", SPAWNED, "--param", f"id={shape}", "--format", "json").out)
    assert (row["origin"], row["record"]) == ("spawned", "119")
    assert row["bits"] > 5
    story = run("narrate", "119", "--at", row["seconds"]).out.lower()
    for words in ("expected", "gaze", "found", "bits", shape):
        assert words in story


def test_learning_twice_changes_nothing_and_annotating_never_does(run):
    annotated = run("annotate", saved("a.csv"), "--fs", RATE_HZ).out
    assert not Path("memory").exists()
    assert run("learn", "a.csv", "--fs", RATE_HZ, "--beats", "-").out == annotated
    counts = run("query", COUNTS).out
    again = run("learn", shutil.copy("a.csv", "renamed.csv"), "--fs", RATE_HZ)
    assert "learned before" in again.err
    assert run("query", COUNTS).out == counts
    run("check")


def test_wfdb_reads_the_annotation_files_back(data, run):
    run("annotate", data / "ludb/1", "--wfdb", "out", "--beats", "b.parquet", "--waves", "w.csv")
    beats, waves = pd.read_parquet("b.parquet"), pd.read_csv("w.csv").query("lead == 'ii'")
    notes = wfdb.read_annotations("out/1", annotator="saccade")
    assert (list(notes.sample_indices), notes.symbols) == (
        list(beats["sample"]),
        ["N"] * len(beats),
    )
    notes = wfdb.read_annotations("out/1", annotator="saccade_ii")
    assert list(notes.sample_indices) == sorted(waves["sample"])
    assert "(p)(N)(t)" * 3 in "".join(notes.symbols)


def test_one_bad_file_does_not_stop_a_batch_and_equal_stems_stay_apart(run):
    saved("día 1/ecg.csv"), saved("día 2/ecg.csv", ecg(beat_times(20)))
    saved("día 1/flat.csv", np.zeros(3600))
    ran = run("learn", "día 1", "día 2", "--fs", RATE_HZ, "--beats", "beats.csv", fails=True)
    assert "flat line" in ran.err
    counts = pd.read_csv("beats.csv")["record"].value_counts()
    assert counts.tolist() == [len(beat_times()), len(beat_times(20))]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["learn", "missing.csv"], "no such"),
        (["learn", "a.csv"], "--fs"),
        (["learn", "cut/119"], "truncated"),
        (["learn", "a.csv", "--fs", "360", "--lead", "V9"], "V9"),
        (["learn", "caf\udce9.csv", "--fs", "360"], "UTF-8"),
        (["annotate", "a.csv", "--fs", "360", "--beats", "a.csv"], "cannot be written over"),
        (["query", "MATCH (n RETURN n"], "MATCH"),
        (["query", "MATCH (n) DETACH DELETE n"], "read"),
        (["narrate", "a.csv", "--fs", "360", "--at", "500"], "500"),
        (["label", "nothing=V"], "no indicator"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(data, run, words, cause):
    run("learn", saved("a.csv"), "--fs", RATE_HZ)
    saved("caf\udce9.csv"), Path("cut").mkdir()
    shutil.copy(data / "mitdb/119.hea", "cut")
    Path("cut/119.dat").write_bytes((data / "mitdb/119.dat").read_bytes()[:9999])
    counts = run("query", COUNTS).out
    (line,) = run(*words, fails=True).err.splitlines()
    assert line.startswith("error: ")
    assert cause in line
    assert run("query", COUNTS).out == counts


def test_a_record_named_like_a_formula_stays_text(run):
    out = run("annotate", saved("=1+1.csv"), "--fs", RATE_HZ).out
    assert out.splitlines()[1].startswith('"\'=1+1"')


def test_peaks_alone_are_the_beats():
    times = beat_times(2400)
    peaks = saccade.find_peaks(ecg(times), RATE_HZ)
    same_times(peaks["seconds"], times, within=0.006)
    assert peaks["beat"].tolist() == list(range(len(times)))


def as_a_process(*words):
    """What it printed, its exit code, and the modules that it imported."""
    command = [sys.executable, "-X", "importtime", "-m", "saccade", *words]
    ran = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    return ran.stdout, ran.returncode, imported


def test_a_process_ends_with_its_output_and_code_and_starts_no_compiler(data, tmp_path):
    words = "annotate", data / "ludb/1", tmp_path / "none.edf", "--memory", tmp_path / "memory"
    first, (out, code, imported) = as_a_process(*words), as_a_process(*words)
    assert (out, code, len(out.splitlines())) == (first[0], 1, 9)
    assert not imported & {"scipy.linalg", "scipy.special", "sklearn", "networkx", "ladybug"}


def test_help_imports_no_numeric_library():
    _, code, imported = as_a_process("--help")
    assert code == 0
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "numba", "faiss", "scipy"}
