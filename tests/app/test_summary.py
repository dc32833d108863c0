import numpy as np
import pytest

import saccade
from tests.signals import RATE_HZ, ecg


def rhythm(pattern):
    """N is on time, V early and wide, and _ a beat that fails to come."""
    kinds = np.array(list(pattern))
    times = 0.6 + np.cumsum(
        np.where(kinds == "V", 0.55, 1.0) + 0.45 * np.roll(kinds == "V", 1) * (kinds != "V")
    )
    times, v = times[kinds != "_"], kinds[kinds != "_"] == "V"
    waves = {"P": (-0.16, 0.022, 0.14 * ~v), "R": (0, np.where(v, 0.035, 0.011), 1.1 - 2.6 * v)}
    return ecg(times, **waves, T=(0.27, 0.05, 0.3 + 0.2 * v)), times


def test_ectopy_and_pauses_are_counted():
    calm = "N" * 15
    pattern = calm.join(["", "V", "VV", "VVVVV", "VNVNVNV", "__", ""])
    (row,) = saccade.summarise(rhythm(pattern)[0], RATE_HZ).to_dict("records")
    expected = {"beats": len(pattern) - 2, "v_beats": 12, "v_couplets": 1, "v_runs": 1}
    expected |= {"v_longest_run_beats": 5, "v_bigeminy_episodes": 1, "s_beats": 0, "pauses": 1}
    assert {name: row[name] for name in expected} == expected
    assert row["longest_pause_seconds"] == pytest.approx(3, abs=0.01)
    assert row["readable_percent"] == 100
    assert row["lowest_bpm"] == pytest.approx(60 * 8 / 10, abs=0.2)


def test_an_irregular_rhythm_is_an_episode_and_has_no_s_beats():
    intervals = np.r_[np.full(100, 0.9), np.random.default_rng(0).uniform(0.45, 1.1, 200)]
    times = np.cumsum(intervals)
    signal = ecg(times, P=(-0.16, 0.022, 0.14 * (np.arange(300) < 100)), T=(0.24, 0.04, 0.3))
    (row,) = saccade.summarise(signal, RATE_HZ).to_dict("records")
    assert row["irregular_episodes"] == 1
    assert set(saccade.annotate(signal, RATE_HZ).beats.query("irregular")["label"]) == {"N"}
    assert row["irregular_percent"] == pytest.approx(100 * intervals[100:].sum() / times[-1], abs=5)


def test_each_hour_has_its_rate():
    times = np.r_[np.arange(0.5, 3600, 1.0), np.arange(3600.3, 4200, 0.75)]
    summary = saccade.summarise(ecg(times, rate_hz=128), 128)
    assert summary["period"].tolist() == ["all", "hour", "hour"]
    assert summary["mean_bpm"][1:].tolist() == pytest.approx([60, 80], abs=0.1)
    assert summary["beats"].tolist() == [4400, 3600, 800]
