"""Cluttered MNIST: the error, the cost of teaching in turn, and fixed against learned lattices.

    python -m benchmarks.images clutter MNIST.npz
    python -m benchmarks.images lattices MNIST.npz --figure docs/images/lattices.png

Scenes follow Mnih et al. (2014): one digit, and 8 by 8 scraps of others, placed at random.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

import saccade
from saccade.agent.images.lattice import lattice_of
from saccade.explain.images.pictures import lattices
from saccade.memory.plan import plan_of

SCRAP = 8
RETINAS = {
    "fixed": {"zoom": False},
    "fixed, with zoom": {"zoom": True},
    "learned": {"zoom": False, "learn_retina": True},
    "learned, with zoom": {"zoom": True, "learn_retina": True},
}


def write_scenes(folder, digits, labels, side=60, scraps=4, scales=(1, 1), seed=0):
    """Returns the table of labels, which is also written there."""
    random, rows = np.random.default_rng(seed), []
    folder.mkdir(parents=True)
    for number, (digit, label) in enumerate(zip(digits, labels, strict=True)):
        pieces = [
            digits[random.integers(len(digits)), top : top + SCRAP, left : left + SCRAP]
            for top, left in random.integers(29 - SCRAP, size=(scraps, 2))
        ]
        span = round(28 * random.uniform(*scales))
        pieces.append(np.asarray(Image.fromarray(digit).resize((span, span), Image.BILINEAR)))
        scene = np.zeros((side, side))
        for piece in pieces:
            left, top = random.integers(side + 1 - len(piece), size=2)
            scene[top : top + len(piece), left : left + len(piece)] += piece
        Image.fromarray(scene.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.png")
        rows.append((f"{number}.png", str(label), left + span / 2, top + span / 2))
    table = pd.DataFrame(rows, columns=["file", "label", "x", "y"])
    table.to_csv(folder / "labels.csv", index=False)
    return table


def blank(path):
    with saccade.Memory(path) as memory:
        memory.create(blank=True)
    return path


def score(found, truth):
    """An image is right only if it has one object, with the right label."""
    alone = found.drop_duplicates("file", keep=False).set_index("file")
    right = alone.label.reindex(truth.file).to_numpy() == truth.label.to_numpy()
    images = found.drop_duplicates("file")
    return {
        "error %": round(100 * (1 - float(right.mean())), 2),
        "most fixations": int(images.fixations.max()),
        "mean glimpses": round(float(images.glimpses.mean()), 1),
    }


def _splits(mnist, work, count=None, **scenes):
    return [
        write_scenes(work / split, mnist[f"x_{split}"][:most], mnist[f"y_{split}"][:most], **scenes)
        for split, most in (("train", count), ("test", None))
    ]


def _measure(work, name, tables, truth, **options):
    memory, start = blank(work / name), time.process_time()
    for table in tables:
        table.to_csv(work / "lesson.csv", index=False)
        saccade.teach_images(work / "train", labels=work / "lesson.csv", memory=memory, **options)
    taught = time.process_time()
    found = saccade.annotate_images(work / "test", memory=memory)
    seconds = {"teach s": round(taught - start), "annotate s": round(time.process_time() - taught)}
    print(name, score(found, truth) | seconds, flush=True)
    return memory


def clutter(mnist, work, arguments):
    train, test = _splits(mnist, work, arguments.count)
    _measure(work, "together", [train], test)
    _measure(work, "in turn, 9 to 0", [group for _, group in train.groupby("label")][::-1], test)


def compare_lattices(mnist, work, arguments):
    learned = {}
    for scenes, scales in {"one size": (1, 1), "resized": (0.6, 2)}.items():
        train, test = _splits(
            mnist, work / scenes, arguments.count, side=100, scraps=8, scales=scales
        )
        print(f"\n{scenes}")
        for name, options in RETINAS.items():
            with saccade.Memory(_measure(work / scenes, name, [train], test, **options)) as memory:
                lattice = lattice_of(plan_of(memory.snapshot().structure).image_root)
            if "learned" in name:
                learned[f"{scenes}: {name}"] = lattice
                thirds = np.array_split(lattice.cells[np.argsort(lattice.eccentricity), 2], 3)
                print(
                    f"  width by thirds of eccentricity {[f'{t.mean():.1f}' for t in thirds]},",
                    f"r {np.corrcoef(lattice.eccentricity, lattice.cells[:, 2])[0, 1]:.2f},",
                    f"{(lattice.eccentricity < 7.5).sum()} cells within 7.5",
                )
            elif not learned:
                learned["the uniform start"] = lattice
    if arguments.figure:
        arguments.figure.write_bytes(lattices(learned, 5).png(1))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["clutter", "lattices"])
    parser.add_argument("mnist", type=Path)
    parser.add_argument("--count", type=int, help="of training scenes; by default all 60,000")
    parser.add_argument("--figure", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as work:
        part = clutter if arguments.part == "clutter" else compare_lattices
        part(dict(np.load(arguments.mnist)), Path(work), arguments)


if __name__ == "__main__":
    main()
