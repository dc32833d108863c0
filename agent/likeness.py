"""Fits a bank that says how like its own examples a glimpse is, and needs no others.

Its prototypes are the means of a mixture of Normals, and its lens whitens their shared scatter.
Banks fitted apart can be compared, so a class that is taught later takes nothing from the others.
"""

from dataclasses import replace

import faiss
import numpy as np

from saccade.agent.arrays import Floats
from saccade.agent.fit import bank_graph, with_lens
from saccade.memory.bank import Lens
from saccade.memory.graph import Graph, Indicator

BLUR = 0.03
"""The variance that every value is allowed, beyond what the examples show."""
BACKGROUND = 2.0
"""Under the background each value is exponential at this rate, so that of two hypotheses that fit
equally well, the one that accounts for more wins."""
PLAIN = 0.2
"""A glimpse is plainly of the kind if it scores above this share of the examples."""
LEEWAY = 1.15
"""The threshold, as a multiple of the distance within which 99% of the examples lie."""
NOVELTY = 0.33
"""The least threshold, squared and for each value: copies of one example are too much alike."""


def fit_likeness(owner: Indicator, glimpses: Floats, prototypes: int) -> Graph:
    """A prototype's readout, less the squared distance to its key, is a log likelihood ratio."""
    from sklearn.cluster import MiniBatchKMeans

    values = glimpses[:, :-1]
    count = min(prototypes, max(len(values) // 100, 1))
    means = MiniBatchKMeans(count, n_init=1, random_state=0, max_iter=10).fit(values)
    scatter = values - means.cluster_centers_[means.labels_]
    variances, axes = np.linalg.eigh((scatter.T @ scatter / len(values)).astype(np.float64))
    spreads = np.sqrt(2 * (variances + BLUR))
    projection = np.r_[axes / spreads, np.zeros((1, len(axes)))].astype(np.float32)
    centre = np.r_[values.mean(axis=0), 0].astype(np.float32)
    lens = Lens(centre, np.ones_like(centre), projection)

    keys = ((means.cluster_centers_ - centre[:-1]) @ projection[:-1]).astype(np.float32)
    squares, winners = (
        found[:, 0] for found in faiss.knn(lens.standardise(glimpses) @ projection, keys, 1)
    )
    shares = (np.bincount(winners, minlength=count) + 1) / (len(values) + count)
    readouts = np.full((count, 1, len(centre)), BACKGROUND, np.float32)
    readouts[:, 0, -1] = (
        np.log(shares) - np.log1p(variances / BLUR).sum() / 2 + BACKGROUND * centre.sum()
    )
    threshold = round(
        max(LEEWAY**2 * float(np.quantile(squares, 0.99)), NOVELTY * len(axes)) ** 0.5, 3
    )
    scores = readouts[winners, 0, -1] + BACKGROUND * (values - centre[:-1]).sum(axis=1) - squares
    usual = {"plain": round(float(np.quantile(scores, PLAIN)), 2)}
    owner = replace(
        with_lens(owner, lens), threshold=threshold, settings={**owner.settings} | usual
    )
    return bank_graph(owner, glimpses, winners, keys, readouts)
