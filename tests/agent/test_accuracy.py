"""Floors a little under the figures of docs/accuracy.md, and the scoring behind them."""

import json
import subprocess
import sys

import pandas as pd
import pytest

import saccade
from benchmarks.accuracy import reviewed, with_noise
from benchmarks.common import MITDB_HZ, listed, paths, scratch_memory
from benchmarks.growth import fading, ludb_f1
from benchmarks.scoring import beat_scores, judge_beats, judge_waves


@pytest.fixture(scope="module")
def waves(data):
    return saccade.annotate(
        paths(data / "ludb", listed(data / "ludb", "TEST")), each_lead=True
    ).waves


@pytest.fixture(scope="module")
def beats(data):
    return saccade.annotate(paths(data / "mitdb", listed(data / "mitdb", "DS2")), leads=0).beats


def test_waves_in_each_lead(data, waves):
    judged = judge_waves(data / "ludb", waves, listed(data / "ludb", "TEST"))
    mean = judged.scores().loc["mean"]
    assert mean["f1"] >= 97.9
    assert mean["f1_40ms"] >= 95
    assert mean["mae_ms"] <= 8.5
    assert judged.calibration_error() <= 3


def test_beats_labels_and_anomaly(data, beats):
    scores = beat_scores(judge_beats(data / "mitdb", beats, listed(data / "mitdb", "DS2")))
    assert scores["beat_f1"] >= 99.89
    assert scores["V_f1"] >= 93
    assert scores["S_f1"] >= 65
    assert scores["V_auroc"] >= 99


def test_ten_answers_mend_the_labels(data):
    records = ["201", "207", "223"]
    before = saccade.annotate(paths(data / "mitdb", records), leads=0).beats
    after = pd.concat([reviewed(data / "mitdb" / record, [0]) for record in records])
    before, after = (beat_scores(judge_beats(data / "mitdb", b, records)) for b in (before, after))
    assert after["V_f1"] >= max(before["V_f1"], 92)


def test_beats_in_electrode_motion(data):
    records = ["100", "200", "222"]
    found = [saccade.find_peaks(with_noise(data, r), MITDB_HZ, name=r) for r in records]
    assert beat_scores(judge_beats(data / "mitdb", pd.concat(found), records))["beat_f1"] >= 97


def test_learning_forgets_nothing_and_surprise_fades(data):
    with scratch_memory() as memory:
        before, shares = ludb_f1(data / "ludb", memory), []
        for record in paths(data / "mitdb", ["208", "107", "203", "119"]):
            shares += fading(saccade.learn(record, memory=memory))
        assert ludb_f1(data / "ludb", memory) == before
    assert pd.Series(shares).median() < 0.2


def test_the_scores_agree_with_the_reference_scorer(data, waves, beats, tmp_path):
    scorer = data.parent / "tools/score.py"
    if not scorer.exists():
        pytest.skip("needs tools/score.py beside the data folder")

    def theirs(task, table, database, split):
        table.to_csv(tmp_path / "table.csv")
        words = [task, database, tmp_path / "table.csv", "--records", database / split, "--json"]
        return json.loads(subprocess.check_output([sys.executable, scorer, *words]))

    ours = judge_waves(data / "ludb", waves, listed(data / "ludb", "TEST")).scores()
    expected = pd.DataFrame(theirs("waves", waves, data / "ludb", "TEST")).T
    pd.testing.assert_frame_equal(ours, expected.loc[ours.index, ours.columns], atol=0.01)

    ours = beat_scores(judge_beats(data / "mitdb", beats, listed(data / "mitdb", "DS2")))
    table = theirs("beats", beats, data / "mitdb", "DS2")
    expected = [table[name]["f1"] for name in ("beat", "label_V", "label_S")]
    assert ours[["beat_f1", "V_f1", "S_f1"]].tolist() == pytest.approx(expected)
    assert ours["V_auroc"] == pytest.approx(table["anomaly_V"]["auroc"])
