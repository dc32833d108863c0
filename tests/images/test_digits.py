from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import saccade
from benchmarks.images import score, write_scenes
from saccade.agent.images import evolving
from saccade.agent.images.eye import image_state
from saccade.agent.walk import walk
from saccade.ingest.images import open_image
from saccade.memory.snapshot import Snapshot


def labels_of(folder):
    return pd.read_csv(folder / "labels.csv", dtype={"label": str})


def test_cluttered_digits_are_found_and_named(digits):
    found = saccade.annotate_images(digits / "test", memory=digits / "memory")
    truth = labels_of(digits / "test")
    scores, pairs = score(found, truth), found.merge(truth, on="file")
    assert scores["error %"] < 5
    assert scores["most fixations"] <= 8 < scores["mean glimpses"]
    assert np.hypot(pairs.x_x - pairs.x_y, pairs.y_x - pairs.y_y).median() < 1.2
    right = pairs.label_x == pairs.label_y
    assert pairs.confidence[~right].mean() < pairs.confidence[right].mean() - 0.1


def test_classes_taught_in_turn_give_the_same_answers(digits, empty, tmp_path):
    for _, rows in list(labels_of(digits / "train").groupby("label"))[::-1]:
        rows.to_csv(tmp_path / "one.csv", index=False)
        saccade.teach_images(digits / "train", labels=tmp_path / "one.csv", memory=empty)
    in_turn, together = (
        saccade.annotate_images(digits / "test", memory=each) for each in (empty, digits / "memory")
    )
    pd.testing.assert_frame_equal(in_turn, together)


def test_a_kind_vanishes_with_its_prototypes(digits):
    with saccade.Memory(digits / "memory") as memory:
        graph = memory.graph()
    scenes = [open_image(digits / "test" / f"{number}.png") for number in range(30)]

    def names(nodes):
        _, walked = walk(image_state(Snapshot.of(replace(graph, indicators=nodes))), scenes)
        named = {node.id: node.name for node in nodes}
        return {named.get(thing.kind) for thing in walked.sight.all} - {None}

    assert names(graph.indicators) == {"3", "5", "8"}
    assert names([n for n in graph.indicators if (n.role, n.name) != ("voter", "5")]) == {"3", "8"}


def test_two_digits_are_two_objects_and_a_blank_is_none(digits):
    pixels = [np.asarray(Image.open(digits / "test" / f"{number}.png")) for number in range(20)]
    with saccade.Memory(digits / "memory") as memory:
        look = partial(saccade.annotate_images, memory=memory)
        counts = [len(look(np.c_[pair])) for pair in zip(pixels[::2], pixels[1::2], strict=True)]
        assert look(np.zeros((60, 60))).label.isna().all()
        assert look(np.ones((1, 1))).fixations.tolist() == [0]
    assert max(counts) == 2
    assert counts.count(2) >= 6


def test_attention_adds_up_to_the_verdict(digits):
    data = saccade.narrate(digits / "test" / "0.png", memory=digits / "memory").data
    (thing,), attention = data["objects"], data["objects"][0]["attention"]
    (claim,) = [h for each in data["fixations"] for h in each["hypotheses"] if h["object"] == 0]
    odds = pytest.approx(claim["log_odds"], abs=0.05)
    assert sum(attention["log_odds"]) + attention["blank"] == odds
    assert sum(vote["weight"] * vote["log_odds"] for vote in claim["votes"]) == odds
    assert sum(attention["misfit"]) == pytest.approx(thing["shape"]["distance"] ** 2, abs=0.05)
    looks = sum(len(h["microsaccades"]) for each in data["fixations"] for h in each["hypotheses"])
    assert data["glimpses"] == len(data["fixations"]) + looks


def test_a_learned_retina_is_stored_and_zooms(data, empty, tmp_path, monkeypatch):
    monkeypatch.setattr(evolving.evolve, "__defaults__", (100,))
    mnist = np.load(data / "mnist" / "mnist.npz")
    pixels, labels = mnist["x_train"][:4000], mnist["y_train"][:4000]
    rows, sizes = np.flatnonzero(np.isin(labels, (0, 4))), {"side": 80, "scales": (0.7, 2)}
    write_scenes(tmp_path / "a", pixels[rows[:600]], labels[rows[:600]], **sizes)
    truth = write_scenes(tmp_path / "b", pixels[rows[600:]], labels[rows[600:]], **sizes, seed=1)
    teach = partial(saccade.teach_images, tmp_path / "a", labels=tmp_path / "a" / "labels.csv")
    teach(learn_retina=True, memory=empty)
    found = saccade.annotate_images(tmp_path / "b", memory=empty)
    assert saccade.narrate(memory=empty).data["retina"]["learned"]
    assert score(found, truth)["error %"] < 5
    assert found["size"].quantile(0.9) > 1.8 * found["size"].quantile(0.1)
    with pytest.raises(saccade.InputError, match="has its retina already"):
        teach(learn_retina=True, memory=empty)
