"""Accuracy on the public databases, beside the peers.

python -m benchmarks.accuracy DATA [PART...]
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import saccade
from benchmarks import peers
from benchmarks.common import MITDB_HZ, listed, paths, run_parts, samples_of, scratch_memory, show
from benchmarks.scoring import (
    SAME_S,
    beat_scores,
    judge_beats,
    judge_waves,
    partners,
    true_beats,
    true_waves,
)
from saccade.explain.intervals import SPANS

SNR_DB = 6
ANSWERS = 10


def waves(data: Path) -> None:
    ludb, records = data / "ludb", listed(data / "ludb", "TEST")
    for title, each_lead in (("each lead alone", True), ("leads together", False)):
        result = saccade.annotate(paths(ludb, records), each_lead=each_lead)
        judged = judge_waves(ludb, result.waves, records)
        show(f"LUDB TEST, {title}", judged.scores())
        print(f"calibration error: {judged.calibration_error():.2f} points")
    show("Intervals, leads together, in ms", interval_errors(ludb, result.beats, records))
    tables = [
        peers.neurokit_table(samples_of(ludb / record, lead), rate_hz).assign(
            record=record, lead=lead
        )
        for record in records
        for rate_hz, leads in [true_waves(ludb / record)]
        for lead in leads
    ]
    show("NeuroKit2", judge_waves(ludb, pd.concat(tables), records).scores().tail(1))


def interval_errors(ludb: Path, beats: pd.DataFrame, records: Sequence[str]) -> pd.DataFrame:
    """Against the earliest onset and the latest offset that was marked in any lead."""
    rows = []
    for record in records:
        rate_hz, leads = true_waves(ludb / record)
        for beat in beats[beats["record"] == record].itertuples():
            edges = {}
            for name, (first, last) in _WINDOWS_S.items():
                marks = np.concatenate([lead[name] for lead in leads.values() if name in lead])
                seconds = (marks - beat.sample) / rate_hz
                near = seconds[(seconds > first) & (seconds < last)]
                pick = np.min if name.endswith("_on") else np.max
                edges[name] = 1000 * pick(near) if 2 * len(near) > len(leads) else np.nan
            rows.append({k: getattr(beat, k) - edges[b] + edges[a] for k, (a, b) in SPANS.items()})
    errors = pd.DataFrame(rows)
    figures = {"beats": errors.count(), "mean": errors.mean(), "sd": errors.std()}
    return pd.DataFrame(figures | {"mae": errors.abs().mean()})


_WINDOWS_S = {"P_on": (-0.4, 0), "QRS_on": (-0.2, 0), "QRS_off": (0, 0.2), "T_off": (0.1, 0.6)}


def few(data: Path) -> None:
    ludb, records = data / "ludb", listed(data / "ludb", "TEST")
    with scratch_memory(blank=True) as memory:
        saccade.teach(paths(ludb, listed(ludb, "TRAIN")[:5]), annotations=True, memory=memory)
        found = saccade.annotate(paths(ludb, records), each_lead=True, memory=memory).waves
    show("Taught on five records", judge_waves(ludb, found, records).scores().tail(1))


def beats(data: Path) -> None:
    mitdb, records = data / "mitdb", listed(data / "mitdb", "DS2")
    for title, leads in (("first lead", [0]), ("all leads", [])):
        found = saccade.annotate(paths(mitdb, records), leads=leads).beats
        show(f"DS2, {title}, no answers", by_record(judge_beats(mitdb, found, records)))
        parts = [reviewed(mitdb / record, leads) for record in records]
        judged = judge_beats(mitdb, pd.concat(parts), records)
        show(f"DS2, {title}, {ANSWERS} answers", by_record(judged).filter(regex="^[VS]_f"))


def reviewed(record: Path, leads: Sequence[int]) -> pd.DataFrame:
    """The reference answers each question at the sample that it asks about, in a fresh memory."""
    rate_hz, notes = true_beats(record)
    truth = notes.dropna(subset="truth")
    with scratch_memory() as memory:
        saccade.learn(record, leads=leads, memory=memory)
        asked = saccade.review(record, budget=ANSWERS, leads=leads, memory=memory)
        asked = asked.sort_values("sample")
        partner = partners(truth["at"].values, asked["sample"].values, SAME_S * rate_hz)
        names = truth["truth"].values[partner[partner >= 0]]
        saccade.label(
            dict(zip(asked["indicator"][partner >= 0], names, strict=True)), memory=memory
        )
        return saccade.annotate(record, leads=leads, memory=memory).beats


def by_record(judged: pd.DataFrame) -> pd.DataFrame:
    groups = dict(list(judged.groupby("record")))
    groups |= {"all": judged, "all but 232": judged[judged["record"] != "232"]}
    return pd.DataFrame({name: beat_scores(rows) for name, rows in groups.items()}).T


def noise(data: Path) -> None:
    mitdb, records = data / "mitdb", listed(data / "mitdb", "DS2")
    detectors = {
        "Saccade": lambda signal, rate_hz: saccade.find_peaks(signal, rate_hz)["sample"],
        "XQRS": peers.xqrs_peaks,
        "sleepecg": peers.sleepecg_peaks,
        "NeuroKit2": peers.neurokit_peaks,
    }
    signals = {record: with_noise(data, record) for record in records}
    scores = {}
    for name, detect in detectors.items():
        found = [
            pd.DataFrame({"record": record, "sample": detect(signal, MITDB_HZ)})
            for record, signal in signals.items()
        ]
        scores[name] = beat_scores(judge_beats(mitdb, pd.concat(found), records))
    show(f"DS2, first lead, electrode motion at {SNR_DB} dB", pd.DataFrame(scores).T)


def with_noise(data: Path, record: str) -> np.ndarray:
    """As WFDB's `nst` has it: the signal's power is its usual QRS height, squared, over 8."""
    signal, motion = samples_of(data / "mitdb" / record), samples_of(data / "nstdb/em")
    motion = np.resize(motion[len(motion) // 2 :], len(signal))
    at = true_beats(data / "mitdb" / record)[1].query("truth == 'N'")["at"].values[1:301]
    height = np.median(np.ptp(signal[at[:, None] + np.arange(-18, 19)], axis=1))
    level = motion[: 300 * MITDB_HZ].reshape(300, -1).std(axis=1).mean()
    return signal + motion * height / np.sqrt(8) / level / 10 ** (SNR_DB / 20)


def blocked(data: Path) -> None:
    rate_hz, notes = true_beats(data / "mitdb/219")
    truth, rows = notes["at"][notes["symbol"] == "x"].values, {}
    for title, leads in (("first lead", [0]), ("all leads", [])):
        found = saccade.annotate(data / "mitdb/219", leads=leads).waves
        lone = found[found["beat"].isna()]
        claims = np.sort(lone[lone["lead"] == lone["lead"].min()]["sample"].values)
        hits = np.count_nonzero(partners(truth, claims, SAME_S * rate_hz) >= 0)
        rows[title] = {
            "marks": len(truth),
            "claims": len(claims),
            "recall": 100 * hits / len(truth),
        }
    show("Blocked P waves of 219", pd.DataFrame(rows).T)


if __name__ == "__main__":
    run_parts(__doc__, waves, few, beats, noise, blocked)
