"""Concepts from unlabelled scenes: grouping, redrawing, and how poses track the true factors.

python -m benchmarks.images_shapes [--figures docs/images]
"""

import argparse
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from scipy.optimize import linear_sum_assignment
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import saccade
from benchmarks import shape_scenes as scenes
from benchmarks.images import blank
from saccade.images.batch import ImageBatch, run_images
from saccade.ingest.image_files import find_images

FACTORS = {"x": "x", "y": "y", "scale": "size", "rotation": "rotation", "shear": "shear"}
"""Each true factor, and the pose variable that should track it."""
NEAR = 3
PAIRS = 16
BATCHES = 40


def write(folder, truth, side=128, stroke=None):
    folder.mkdir()
    for number, instances in enumerate(truth):
        Image.fromarray(scenes.draw(instances, side, stroke)).save(folder / f"{number:05}.png")
    return folder


def matched(found, truth):
    """Each true instance beside the object found within NEAR pixels of it, if any."""
    by_file, rows = dict(list(found.groupby("file"))), []
    for number, instances in enumerate(truth):
        objects = by_file[f"{number:05}.png"]
        for each in instances:
            apart = np.hypot(objects.x - each.x, objects.y - each.y).fillna(np.inf)
            own = objects.loc[apart.idxmin()].to_dict() if apart.min() < NEAR else {}
            rows.append({f"true {key}": value for key, value in asdict(each).items()} | own)
    return pd.DataFrame(rows)


def rightly_grouped(pairs):
    """Each shape may claim one concept, and no two the same."""
    table = pd.crosstab(pairs["true shape"], pairs.label).to_numpy()
    return table[linear_sum_assignment(-table)].sum() / len(pairs)


def overlaps(folder, memory):
    redrawn = folder.with_name(f"{folder.name}-redrawn")
    batch = ImageBatch(find_images([str(folder)]), None, redrawn, 8, learning=False)
    with saccade.Memory(memory) as held:
        run_images(batch, held, lambda what, done: None)
    masks = (
        [np.asarray(Image.open(place / name)) > 127 for place in (folder, redrawn)]
        for name, _ in batch.images
    )
    return np.array([(true & drawn).sum() / (true | drawn).sum() for true, drawn in masks])


def tracking(pairs):
    """By shape, each variable's correlation with its factor; for rotation, the median error."""
    rows = {}
    for shape, own in pairs.groupby("true shape"):
        rows[shape] = {f: own[f"true {f}"].corr(own[variable]) for f, variable in FACTORS.items()}
        period = 360 / scenes.SYMMETRY.get(shape, np.nan)
        error = (own.rotation - own["true rotation"] + period / 2) % period - period / 2
        rows[shape] |= {"rotation": error.abs().median(skipna=False)}
        rows[shape] |= {"|shear|": own["true shear"].abs().corr(own.shear.abs())}
    return pd.DataFrame(rows).T.rename(columns={"rotation": "rotation error"})


def disentanglement(work, memory, random):
    """Higgins et al.: can a linear classifier tell which factor the pairs of a batch share?

    Circles are left out: they have no rotation to share.
    """
    truth, shared = [], np.tile(list(FACTORS), BATCHES)
    for factor in np.repeat(shared, PAIRS):
        shape = str(random.choice(scenes.USUAL[:3]))
        first, second = (scenes.anywhere(random, shape) for _ in range(2))
        truth += [[first], [replace(second, **{factor: getattr(first, factor)})]]
    pairs = matched(saccade.annotate_images(write(work / "pairs", truth), memory=memory), truth)
    poses = pairs[[*FACTORS.values(), "stretch"]].to_numpy()
    apart = pd.DataFrame(np.abs(poses[::2] - poses[1::2]), columns=[*FACTORS, "stretch"])
    period = 360 / pairs["true shape"][::2].map(scenes.SYMMETRY).to_numpy()
    apart["rotation"] = np.abs((apart.rotation + period / 2) % period - period / 2)
    batches, half = apart.groupby(apart.index // PAIRS).mean(), len(shared) // 2
    model = make_pipeline(StandardScaler(), LogisticRegression())
    return model.fit(batches[:half], shared[:half]).score(batches[half:], shared[half:])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--figures", type=Path)
    figures, random = parser.parse_args().figures, np.random.default_rng(1)
    with TemporaryDirectory() as folder:
        work = Path(folder)
        memory = blank(work / "memory")
        lessons = write(work / "lessons", [scenes.scene(random) for _ in range(200)])
        learned = saccade.learn_images(lessons, memory=memory)
        print(f"{learned.label.nunique()} concepts, {learned.composite.nunique()} composites")
        truth = [scenes.scene(random) for _ in range(1000)]
        found = saccade.annotate_images(write(work / "fresh", truth), memory=memory)
        pairs, iou = matched(found, truth), overlaps(work / "fresh", memory)
        print(f"{len(pairs)} instances, {len(found)} objects, {rightly_grouped(pairs):.2%} right")
        print(f"IoU: mean {iou.mean():.3f}, least {iou.min():.3f}")
        print(tracking(pairs).round(3).to_string())
        print(f"disentanglement score {disentanglement(work, memory, random):.2f}")
        if figures:
            (figures / "concepts.png").write_bytes(saccade.plot(memory=memory).png(1))


if __name__ == "__main__":
    main()
