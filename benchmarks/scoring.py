"""Scores of waves and beats against reference annotations, by the rules of ANSI/AAMI EC57."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import wfdb
from sklearn.metrics import roc_auc_score

from saccade.ingest import open_scene
from saccade.ingest.annotations import CLASSES, LANDMARKS, read_marks

SAME_S = 0.150
CLOSE_S = 0.040


def f1(hits, truths, claims):
    return 200 * hits / np.maximum(truths + claims, 1)


def partners(truth: np.ndarray, claims: np.ndarray, reach: float) -> np.ndarray:
    """For each of the sorted claims, the row of its true mark, or -1. The closest pair first."""
    first = np.searchsorted(claims, truth - reach)
    counts = np.searchsorted(claims, truth + reach, side="right") - first
    marks = np.repeat(np.arange(len(truth)), counts)
    rows = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
    partner, paired = np.full(len(claims), -1), np.zeros(len(truth), bool)
    for pair in np.argsort(np.abs(claims[rows] - truth[marks]), kind="stable"):
        if partner[rows[pair]] < 0 and not paired[marks[pair]]:
            partner[rows[pair]], paired[marks[pair]] = marks[pair], True
    return partner


@cache
def true_waves(record: Path) -> tuple[float, dict[str, dict[str, np.ndarray]]]:
    """The rate, and by lead and landmark the marked samples."""
    scene = open_scene(record)
    rate_hz = scene.leads[0].rate_hz
    return rate_hz, {
        lead.name: {name: np.sort(np.rint(at * rate_hz)) for name, at in marks.seconds.items()}
        for lead, marks in zip(scene.leads, read_marks(scene, None), strict=True)
        if marks
    }


@dataclass(frozen=True)
class JudgedWaves:
    claims: pd.DataFrame
    """The claims that count, with `error_ms`: NaN for a wave that is not there."""
    truths: pd.DataFrame
    """How many marks each record has of each landmark."""

    def scores(self, by: str = "landmark") -> pd.DataFrame:
        size = self.claims["error_ms"].abs()
        groups, truths = self.claims[by], self.truths.groupby(by)["count"].sum()
        claims, hits = size.groupby(groups).size(), size.groupby(groups).count()
        close = (size <= 1000 * CLOSE_S + 1e-6).groupby(groups).sum()
        table = pd.DataFrame({"truths": truths, "claims": claims, "hits": hits, "close": close})
        table = table[table["truths"] > 0].fillna(0)
        errors = self.claims["error_ms"].groupby(groups)
        scores = {
            "se": 100 * table["hits"] / table["truths"],
            "ppv": 100 * table["hits"] / table["claims"].clip(lower=1),
            "f1": f1(table["hits"], table["truths"], table["claims"]),
            "f1_40ms": f1(table["close"], table["truths"], table["claims"]),
            "mean_ms": errors.mean(),
            "sd_ms": errors.std(ddof=0),
            "mae_ms": size.groupby(groups).mean(),
        }
        frame = pd.DataFrame(scores, index=table.index)
        return pd.concat([frame, frame.mean().to_frame("mean").T])

    def calibration_error(self) -> float:
        """Points between stated confidence and the share that is right, over ten equal bins."""
        miss = self.claims["confidence"] - self.claims["error_ms"].notna()
        bins = (self.claims["confidence"] * 10).clip(upper=9.5).astype(int)
        return 100 * miss.groupby(bins).sum().abs().sum() / len(miss)


def judge_waves(
    database: Path, waves: pd.DataFrame, records: Sequence[str], leads: Sequence[str] = ()
) -> JudgedWaves:
    """The first and last cycles are not marked, so a claim out there is no error."""
    waves = waves.sort_values("sample", ignore_index=True)
    groups, samples = waves.groupby(["record", "lead", "landmark"]).indices, waves["sample"].values
    error_ms, counted, truths = np.full(len(waves), np.nan), np.zeros(len(waves), bool), []
    for record in records:
        rate_hz, by_lead = true_waves(database / record)
        for lead in leads or by_lead:
            marked = np.concatenate(list(by_lead[lead].values()))
            for landmark in LANDMARKS if len(marked) else ():
                truth = by_lead[lead].get(landmark.name, np.zeros(0))
                rows = groups.get((record, lead, landmark.name), np.zeros(0, int))
                at = samples[rows]
                partner = partners(truth, at, SAME_S * rate_hz)
                hit = partner >= 0
                error_ms[rows[hit]] = (at[hit] - truth[partner[hit]]) * 1000 / rate_hz
                counted[rows] = hit | ((at >= marked.min()) & (at <= marked.max()))
                truths.append((record, landmark.name, len(truth)))
    claims = waves.assign(error_ms=error_ms)[counted]
    return JudgedWaves(claims, pd.DataFrame(truths, columns=["record", "landmark", "count"]))


@cache
def true_beats(record: Path) -> tuple[float, pd.DataFrame]:
    """The rate, and every annotation; `truth` is the class of those that are beats."""
    notes = wfdb.read_annotations(record, annotator="atr")
    frame = pd.DataFrame({"at": notes.sample_indices, "symbol": notes.symbols})
    return wfdb.read_header(record).fs, frame.assign(truth=frame["symbol"].map(CLASSES))


def judge_beats(database: Path, beats: pd.DataFrame, records: Sequence[str]) -> pd.DataFrame:
    """A row for each beat that is true, claimed or both. Ventricular flutter is left out."""
    parts = []
    for record in records:
        rate_hz, notes = true_beats(database / record)
        truth = notes.dropna(subset="truth").reset_index(drop=True)
        claims = beats[beats["record"] == record].sort_values("sample")
        edges = (notes["at"][notes["symbol"] == bracket] for bracket in "[]")
        for start, stop in zip(*edges, strict=False):
            claims = claims[~claims["sample"].between(start, stop)]
        partner = partners(truth["at"].values, claims["sample"].values, SAME_S * rate_hz)
        joined = claims.assign(partner=partner).merge(
            truth.assign(partner=truth.index), "outer", "partner"
        )
        parts.append(joined.assign(record=record))
    return pd.concat(parts, ignore_index=True)


def beat_scores(judged: pd.DataFrame) -> pd.Series:
    true, claimed = judged["truth"].notna(), judged["sample"].notna()
    scores = {
        "beat_f1": f1((true & claimed).sum(), true.sum(), claimed.sum()),
        "missed": (true & ~claimed).sum(),
        "invented": (claimed & ~true).sum(),
    }
    for kind, excused in (("V", ["F", "Q"]), ("S", ["Q"])) if "label" in judged else ():
        rows = judged[~judged["truth"].isin(excused)]
        true, claimed = rows["truth"] == kind, rows["label"] == kind
        scores[f"{kind}_beats"] = true.sum()
        scores[f"{kind}_f1"] = f1((true & claimed).sum(), true.sum(), claimed.sum())
        scores[f"{kind}_false"] = (claimed & ~true).sum()
    pair = judged[judged["truth"].isin(["N", "V"])]
    if "anomaly" in judged and pair["truth"].nunique() == 2:
        scores["V_auroc"] = 100 * roc_auc_score(pair["truth"] == "V", pair["anomaly"].fillna(-1))
    return pd.Series(scores)
