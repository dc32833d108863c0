import shutil

import numpy as np
import pytest

import saccade
from benchmarks import shape_scenes as scenes
from benchmarks.images import blank, write_scenes
from benchmarks.images_shapes import matched, write
from tests.app.conftest import run

__all__ = ["run"]


@pytest.fixture
def empty(tmp_path):
    return blank(tmp_path / "empty")


@pytest.fixture(scope="package")
def _shapes(tmp_path_factory):
    work, random = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0)
    truth, memory = [scenes.scene(random) for _ in range(24)], blank(work / "memory")
    pairs = matched(saccade.learn_images(write(work / "scenes", truth), memory=memory), truth)
    saccade.label(dict(zip(pairs.label, pairs["true shape"], strict=True)), memory=memory)
    return memory


@pytest.fixture
def shapes(_shapes, tmp_path):
    """A memory that grew its four concepts unlabelled, and was then told their names."""
    return shutil.copytree(_shapes, tmp_path / "shapes")


@pytest.fixture(scope="package")
def digits(data, tmp_path_factory):
    """A folder with cluttered scenes of 3, 5 and 8, and a memory that was taught them."""
    work, mnist = tmp_path_factory.mktemp("digits"), np.load(data / "mnist" / "mnist.npz")
    pixels, labels = mnist["x_train"], mnist["y_train"]
    rows = np.flatnonzero(np.isin(labels, (3, 5, 8)))
    write_scenes(work / "train", pixels[rows[:1500]], labels[rows[:1500]])
    write_scenes(work / "test", pixels[rows[-400:]], labels[rows[-400:]], seed=1)
    table = work / "train" / "labels.csv"
    saccade.teach_images(work / "train", labels=table, memory=blank(work / "memory"))
    return work
