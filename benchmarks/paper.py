"""The three experiments of the paper on saccadic vision (its figures 4, 5 and 6).

python -m benchmarks.paper DATA FOLDER

They use the paper's own retina: raw windows of 40 samples, in lead i of LUDB's healthy records.
"""

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.manifold import TSNE
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.common import listed, samples_of
from benchmarks.scoring import true_waves

WINDOW = 40
JITTERS = (0, 5, 20, 80)
SHIFTS = (-60, 40, 120, 180, 400)
T_SHIFT = 120
SEARCH = 30
"""Samples to either side in which a look-alike of the one example is sought."""
BLUE, RED = "#1f5fbf", "#d1495b"


class Experiment:
    def __init__(self, ludb: Path) -> None:
        records = listed(ludb, "HEALTHY")
        signals = np.array([samples_of(ludb / record, "i") for record in records])
        signals -= np.median(signals, axis=1, keepdims=True)
        peaks = [true_waves(ludb / record)[1]["i"]["QRS_peak"] for record in records]
        self.random = np.random.default_rng(0)
        self._windows = sliding_window_view(signals, WINDOW, axis=1)
        self._records = np.repeat(np.arange(len(records)), [len(each) for each in peaks])
        self.peaks = np.concatenate(peaks)
        self.arbitrary = self.cut(self.random.uniform(0, signals.shape[1], len(self.peaks)))

    def cut(self, places: np.ndarray) -> np.ndarray:
        starts = (places - WINDOW // 2).astype(int).clip(0, self._windows.shape[1] - 1)
        return self._windows[self._records, starts]

    def separation(self, windows: np.ndarray) -> float:
        """The AUROC of 15 neighbours, against arbitrary windows, on records they did not see."""
        both, chosen = np.r_[windows, self.arbitrary], np.repeat([1, 0], len(windows))
        folds = GroupKFold(5).split(both, groups=np.tile(self._records, 2))
        classifier = KNeighborsClassifier(15)
        votes = cross_val_predict(classifier, both, chosen, cv=folds, method="predict_proba")
        return roc_auc_score(chosen, votes[:, 1])

    def scatter(self, axes: Axes, title: str, windows: np.ndarray) -> None:
        auroc = self.separation(windows)
        print(f"{title}: AUROC {auroc:.2f}")
        points = TSNE(random_state=0).fit_transform(np.r_[windows, self.arbitrary])
        axes.scatter(*points.T, 5, np.repeat([BLUE, RED], len(windows)), linewidths=0)
        axes.set(title=f"{title}\nAUROC {auroc:.2f}", xticks=[], yticks=[])


def row_of(experiment: Experiment, places: Mapping[str, np.ndarray]) -> Figure:
    figure = Figure((2.1 * len(places), 2.5), layout="constrained")
    for axes, (title, at) in zip(figure.subplots(1, len(places)), places.items(), strict=True):
        experiment.scatter(axes, title, experiment.cut(at))
    return figure


def one_shot(experiment: Experiment) -> Figure:
    """One window of the cloud at the T wave collects its look-alike near every other R peak."""
    shifts = T_SHIFT + np.arange(-SEARCH, SEARCH + 1)
    tries = np.array([experiment.cut(experiment.peaks + shift) for shift in shifts])
    cloud = tries[SEARCH]
    example = cloud[experiment.random.integers(len(cloud))]
    shapes = tries - tries.mean(axis=2, keepdims=True)
    distances = np.linalg.norm(shapes - (example - example.mean()), axis=2)
    collected = tries[distances.argmin(axis=0), np.arange(len(cloud))]
    for name, windows in (("at the shift", cloud), ("collected", collected)):
        spread = (windows - windows.mean(axis=1, keepdims=True)).std(axis=0).mean()
        print(f"spread of the shapes {name}: {spread:.4f}")
    figure = Figure((8.4, 2.5), layout="constrained")
    before, one, after, centre = figure.subplots(1, 4)
    experiment.scatter(before, f"u = {T_SHIFT}", cloud)
    experiment.scatter(after, "look-alikes", collected)
    for axes, title, wave in ((one, "one example", example), (centre, "centre", collected.mean(0))):
        axes.plot(wave, color=BLUE)
        axes.set(title=title, yticks=[], xlabel="samples")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    experiment = Experiment(arguments.data / "ludb")
    peaks, random = experiment.peaks, experiment.random
    figures = {
        "jitter": row_of(experiment, {f"jitter {sd}": random.normal(peaks, sd) for sd in JITTERS}),
        "shifts": row_of(experiment, {f"u = {shift}": peaks + shift for shift in SHIFTS}),
        "one-shot": one_shot(experiment),
    }
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(arguments.folder / f"paper-{name}.png", dpi=80)


if __name__ == "__main__":
    main()
