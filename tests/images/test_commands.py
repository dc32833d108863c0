import json
from io import StringIO

import jsonschema
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import saccade
from benchmarks.shape_scenes import Instance, draw

SCENE = draw([Instance("square", 30, 40, 14, 10), Instance("circle", 90, 80, 12)])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(SCENE).save(tmp_path / "in" / "a.png")
    return tmp_path / "in"


def test_annotate_goes_on_past_a_damaged_image(run, shapes, folder, tmp_path):
    (folder / "b.png").write_bytes((folder / "a.png").read_bytes()[:90])
    (folder / "a.png").rename(folder / "=a.png")
    options = "--objects", tmp_path / "o.csv", "--redraw", tmp_path / "drawn", "--memory", shapes
    assert "b.png: the image is damaged" in run("annotate", folder, *options, fails=True).err
    table = pd.read_csv(tmp_path / "o.csv")
    assert list(table)[:6] == ["file", "label", "x", "y", "fixations", "glimpses"]
    assert table[["file", "label"]].values.tolist() == [
        ["'=a.png", "square"],
        ["'=a.png", "circle"],
    ]
    drawn = np.asarray(Image.open(tmp_path / "drawn" / "=a.png"))
    assert ((drawn > 127) != (SCENE > 127)).sum() < 30

    (folder / "=a.png").unlink()
    run("annotate", folder, *options, fails=True)
    assert pd.read_csv(tmp_path / "o.csv").equals(table)


def test_learning_twice_changes_nothing_and_outlives_the_file(run, shapes, folder):
    learn = "learn", folder, "--format", "json", "--memory", shapes
    assert [json.loads(run(*learn).out)["learned"] for _ in range(2)] == [1, 0]
    (folder / "a.png").unlink()
    told = " ".join(run("narrate", "a.png", "--memory", shapes).out.split())
    assert "Its file is gone" in told
    assert "Object 0: square Salience drew the gaze to 30, 40" in told


def test_labels_and_a_pointer_teach_from_the_command_line(run, empty, folder, tmp_path):
    (tmp_path / "t.csv").write_text("file,label,x,y\na.png,box,30,40\n")
    run("teach", folder, "--labels", tmp_path / "t.csv", "--memory", empty)
    run("teach", folder / "a.png", "--at", "90,80", "--name", "ball", "--memory", empty)
    table = pd.read_csv(StringIO(run("annotate", folder, "--memory", empty).out))
    assert sorted(table.label) == ["ball", "box"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("teach a.png --at 3 --name x", "takes X,Y"),
        ("teach a.png --at 300,4 --name x", "outside its 128 by 128"),
        ("teach a.png --at nan,4 --name x", "outside its 128 by 128"),
        ("teach a.png --at 120,5 --name x", "stands out from the background"),
        ("teach a.png --at 30,40", "needs both"),
        ("teach a.png", "either a pointer"),
        ("teach . --labels none.csv", "No such file"),
        ("annotate a.png --beats b.csv", "--beats does not apply to images"),
        ("annotate a.png --objects a.png", "is a table"),
        ("annotate . --redraw .", "is being read"),
        ("annotate a.png --fixations 0", "must be 1 to"),
        ("annotate none.png", "no such image"),
        ("narrate a.png --at 3", "does not apply to images"),
        ("plot a.png --view strip --output p.svg", "scan-path and reconstruction"),
        ("review 00001.png", "knows images, not signals"),
        ("annotate signal.csv --fs 250", "knows images, not signals"),
        ("teach signal.csv --fs 250 --at 1 --name x", "knows images, not signals"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(run, shapes, folder, monkeypatch, words, cause):
    monkeypatch.chdir(folder)
    np.savetxt("signal.csv", np.sin(np.arange(2000)))
    before = (folder / "a.png").read_bytes(), run("status", "--memory", shapes).out
    assert cause in run(*words.split(), "--memory", shapes, fails=True).err
    assert ((folder / "a.png").read_bytes(), run("status", "--memory", shapes).out) == before


@pytest.mark.parametrize(
    "words", ["annotate .", "learn a.png", "narrate a.png", "teach a.png --at 30,40 --name x"]
)
def test_a_memory_of_signals_refuses_images(run, folder, monkeypatch, words):
    monkeypatch.chdir(folder)
    (folder / "labels.csv").write_text("file,label\na.png,box\n")
    assert "knows signals, not images" in run(*words.split(), fails=True).err


def test_narratives_follow_the_schema_and_keep_names_as_text(shapes, digits, folder):
    hostile = "</script><b>x"
    key = saccade.annotate_images(SCENE, memory=shapes).indicator[0]
    saccade.label({key: hostile}, memory=shapes)
    for image, memory, views in [
        (folder / "a.png", shapes, ["scan-path", "reconstruction"]),
        (None, shapes, ["shapes", "retina"]),
        (digits / "test" / "0.png", digits / "memory", ["scan-path", "attention"]),
    ]:
        narrative = saccade.narrate(image, memory=memory)
        jsonschema.validate(json.loads(narrative.json()), narrative.schema())
        page = narrative.html()
        assert hostile not in page
        assert all(f'<figure data-view="{view}">' in page for view in views)
    svg = saccade.plot(folder / "a.png", memory=shapes).svg()
    assert "data:image/png" in svg
    assert ">circle<" in svg
