"""WFDB annotation files for recordings, leads and labels of any name."""

from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import wfdb

from tests.signals import RATE_HZ, beat_times, ecg, saved_csv

TIMES = beat_times(20)
SIGNAL = ecg(TIMES, 20)


def test_any_name_gets_its_files(run):
    names = ["my ecg.csv", "Müller.csv", "a.v2.txt", f"{'ü' * 125}.csv", f"{'ü' * 124}x.csv"]
    run("annotate", *(saved_csv(name, SIGNAL) for name in names), "--wfdb", "out")
    written = sorted(Path("out").glob("*.saccade"))
    assert [path.stem for path in written[:3]] == ["Müller", "a.v2", "my ecg"]
    assert [len(wfdb.read_annotations(path).symbols) for path in written] == [len(TIMES)] * 5


def test_any_label_is_kept_as_a_note(run):
    run("learn", saved_csv("a.csv", SIGNAL))
    for beat, name in enumerate(["Ж", "größer", "心" * 100]):
        run("label", "a", name, "--at", TIMES[beat])
    run("annotate", "a.csv", "--wfdb", "out")
    first, second, third = wfdb.read_annotations("out/a.saccade").notes[:3]
    assert [note.encode("latin-1").decode() for note in (first, third)] == ["Ж", "心" * 85]
    assert second == "größer"


def test_leads_of_like_names_get_a_file_each(run):
    pd.DataFrame({"ECG+": SIGNAL, "ECG-": -SIGNAL}).to_csv("a.csv", index=False)
    run("annotate", "a.csv", "--fs", RATE_HZ, "--wfdb", "out", "--waves", "w.csv")
    waves = pd.read_csv("w.csv").groupby("lead")["sample"]
    for lead, extension in (("ECG+", "saccade_ecg_"), ("ECG-", "saccade_ecg__1")):
        marks = wfdb.read_annotations("out/a", annotator=extension)
        assert list(marks.sample_indices) == sorted(waves.get_group(lead))


def test_an_edf_file_has_the_name_that_wfdb_tools_use_and_teach_finds_it(run):
    edfio.Edf([edfio.EdfSignal(SIGNAL, RATE_HZ, label="ECG")]).write("night.edf")
    run("annotate", "night.edf", "--wfdb", ".")
    for extension in ("saccade", "saccade_ecg"):
        short = Path(f"night.{extension}")
        assert Path(f"night.edf.{extension}").read_bytes() == short.read_bytes()
        short.unlink()
    marks = wfdb.read_annotations("night.edf.saccade").sample_indices
    assert np.abs(marks / RATE_HZ - TIMES).max() < 0.01
    run("init", "--blank")
    assert "QRS_peak" in run("teach", "night.edf", "--annotations", "saccade").err


def test_files_that_cannot_be_written_do_not_cost_the_batch(run):
    run("export", "a.saccade")
    export = Path("a.saccade").read_bytes()
    paths = saved_csv("a.csv", SIGNAL), saved_csv("b.csv", SIGNAL)
    ran = run("annotate", *paths, "--wfdb", ".", "--beats", "beats.csv", fails=True)
    assert "a.saccade is a memory export" in ran.err
    assert Path("a.saccade").read_bytes() == export and Path("b.saccade").exists()
    assert set(pd.read_csv("beats.csv")["record"]) == {"a", "b"}
