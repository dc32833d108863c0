"""No result replaces what a user made, and results can be written again."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import saccade
from saccade.destinations import Destinations
from saccade.memory.files import remove_abandoned, replacing
from tests.memory.probes import exported, files
from tests.signals import RATE_HZ, beat_times, ecg, saved_csv


@pytest.fixture
def folder(run, tmp_path):
    """Two recordings as text, one of them learned, and what else a user may have beside them."""
    saved_csv("b.csv", ecg(beat_times(12)))
    saved_csv("other.txt", ecg(beat_times(11)))
    np.save("array.npy", ecg(beat_times(5)))
    Path("e.edf").write_text("0       an EDF header is plain text")
    Path("utf16.csv").write_text("ECG\n" + "0.5\n" * 99, "utf-16")
    Path("late.csv").write_text("ECG\n" + "nan\n" * 30_000 + "0.5\n" * 9 + "nan\n" * 30_000)
    pd.DataFrame({"ecg": [0.1, 0.2]}).to_parquet("samples.parquet")
    Path("link.csv").symlink_to("b.csv")
    Path("door").symlink_to("memory")
    run("learn", "b.csv")
    run("export", "all.saccade")
    return tmp_path


def contents(folder):
    """Opening the database changes its file, so the memory is compared by its export."""
    with saccade.Memory() as memory:
        export = exported(memory)
    return export, {path: "memory" in path.parts or data for path, data in files(folder).items()}


def test_every_writer_refuses_and_changes_nothing(run, folder):
    writers = ["narrate b --output", "annotate b.csv --beats", "learn b.csv --summary", "export"]
    targets = ["b.csv", "link.csv", "other.txt", "array.npy", "e.edf", "utf16.csv"]
    targets += [
        "late.csv",
        "samples.parquet",
        "memory/graph.lbug",
        "memory/new.csv",
        "door/version",
    ]
    before = contents(folder)
    for words in [f"{writer} {target}" for writer in writers for target in targets] + [
        "annotate b.csv --beats all.saccade",
        "annotate b.csv --wfdb memory",
        "annotate b.csv --memory elsewhere --beats memory/version",
        "demo --report other.txt",
        "plot b --output memory/picture.svg",
    ]:
        [line] = run(*words.split(), fails=True).err.splitlines()[-1:]
        assert "cannot be written over" in line or "memory's own folder" in line, words
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("record", "target"),
    [("a103l", "a103l.mat"), ("041s", "041s01.dat"), ("041s", "041s02.hea"), ("a103l", "041s.hea")],
)
def test_no_file_of_a_wfdb_record_is_written_over(run, data, record, target):
    shutil.copytree(data / "formats", "in", copy_function=shutil.copyfile)
    run("annotate", f"in/{record}", "--beats", f"in/{target}", fails=True)
    assert Path("in", target).read_bytes() == (data / "formats" / target).read_bytes()


def test_python_is_held_to_the_same_check(run, folder):
    with saccade.Memory() as memory, pytest.raises(saccade.InputError, match="a recording"):
        memory.export("e.edf")
    with pytest.raises(saccade.InputError, match="own folder"):
        saccade.plot("b").save("memory/b.svg")


def test_a_learned_image_is_not_drawn_over(run):
    for name, margin in (("one.png", 24), ("two.png", 25)):
        Image.fromarray(np.pad(np.full((16, 16), 255, np.uint8), margin)).save(name)
    run("init", "--blank")
    run("learn", "one.png", "two.png")
    assert "being read" in run("plot", "one.png", "--output", "one.png", fails=True).err
    assert "a recording" in run("plot", "one.png", "--output", "two.png", fails=True).err
    for _ in range(2):
        run("annotate", "one.png", "--objects", "objects.csv", "--redraw", "again")


def test_results_can_be_written_again(run, folder):
    Path("notes.txt").write_text("An earlier result of 12 lines.\n")
    tables = "--beats b1.csv --waves w.parquet --summary s.csv --unreadable u.csv --peaks p.csv"
    commands = [f"annotate b.csv {tables} --wfdb .", "export all.saccade", "export all.graphml"]
    commands += [f"narrate b --output {name}" for name in ("notes.txt", "b.md", "b.json", "b.html")]
    commands += [f"plot b --output b.{kind}" for kind in ("svg", "png", "pdf")]
    for words in commands * 2:
        run(*words.split())
    assert Path("notes.txt").read_text().startswith("b: ")


def test_a_long_narrative_is_no_recording(tmp_path):
    hours = "".join(f"Hour {n}: 4,123 beats, rate 70 (60 to 80), 1,234 V.\n" for n in range(26))
    (path := tmp_path / "day.txt").write_text(hours)
    with saccade.Memory() as memory, Destinations(memory).writing(path) as file:
        file.write(b"again")
    assert path.read_text() == "again"


def test_two_writers_of_one_file_never_mix(run):
    """The first is still writing while the second begins and ends."""
    saved_csv("b.csv", ecg(beat_times(12)))
    with saccade.Memory() as memory, Destinations(memory).writing(Path("out.csv")) as first:
        first.write(b"the first")
        first.flush()
        os.utime(first.name, (0, 0))
        run("annotate", "b.csv", "--fs", RATE_HZ, "--beats", "out.csv")
        assert set(pd.read_csv("out.csv")["record"]) == {"b"}
        first.write(b" cohort")
    assert Path("out.csv").read_text() == "the first cohort"
    assert sorted(os.listdir()) == ["b.csv", "out.csv"]  # noqa: PTH208


def test_what_a_killed_writer_left_is_removed_and_permissions_stay(tmp_path):
    (path := tmp_path / f"{'n' * 251}.csv").touch(0o600)
    with replacing(path, private=False) as file:
        left = Path(shutil.copy(file.name, file.name.replace(".partial", "0.partial")))
    os.utime(left, (0, 0))
    remove_abandoned(path)
    assert (list(tmp_path.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)
