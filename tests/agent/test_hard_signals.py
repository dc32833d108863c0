"""The signals that break the usual tools."""

import numpy as np
import pandas as pd
import pytest

import saccade
from benchmarks.common import samples_of
from benchmarks.daemon_signals import put, varied
from saccade.agent.signals.glitches import without_glitches
from tests.signals import RATE_HZ, at_rate, beat_times, ecg, same_times, times_of

TIMES = beat_times()
CLEAN = ecg(TIMES)


def annotate(signal, rate_hz=RATE_HZ, **options):
    return saccade.annotate(signal, rate_hz, **options)


def span(start, stop):
    return slice(round(start * RATE_HZ), round(stop * RATE_HZ))


@pytest.mark.parametrize(
    "signal",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(-CLEAN, id="inverted"),
        pytest.param(ecg(TIMES, Q=(0, 1, 0), R=(0, 0.016, -0.9), S=(0, 1, 0)), id="QS"),
        pytest.param(ecg(TIMES, R=(0, 0.011, 0.5), T=(0.27, 0.04, 0.9)), id="tall T"),
        pytest.param(ecg(TIMES, R=(0, 0.03, 1), S=(0.04, 0.015, 0.3)), id="wide"),
        pytest.param(ecg(TIMES, spike=(-0.05, 0.0012, 3)), id="ventricular pacing"),
        pytest.param(ecg(TIMES, spike=(-0.22, 0.0012, 3)), id="atrial pacing"),
    ],
)
def test_every_wave_is_found_where_it_is(signal):
    result = annotate(signal)
    same_times(result.beats["seconds"], TIMES)
    same_times(times_of(result, "T_peak"), TIMES + 0.27)
    assert result.unreadable.empty


@pytest.mark.parametrize("rate_hz", [100, 128, 204.8, 250, 500, 1000, 2000])
@pytest.mark.parametrize("hum_hz", [0, 50, 60])
def test_any_rate_with_or_without_hum(rate_hz, hum_hz):
    signal = ecg(TIMES, rate_hz=rate_hz)
    signal += 0.3 * np.sin(2 * np.pi * hum_hz * np.arange(len(signal)) / rate_hz + 1)
    result = annotate(signal, rate_hz)
    for landmark, offset in (("P_peak", -0.16), ("QRS_peak", 0), ("T_peak", 0.27)):
        same_times(times_of(result, landmark), TIMES + offset)
    assert set(result.beats["label"]) == {"N"}


@pytest.mark.parametrize("bpm", [30, 45, 100, 150, 190, 220])
def test_any_heart_rate(bpm):
    times = beat_times(40, bpm)
    result = annotate(ecg(times, **at_rate(bpm)))
    same_times(result.beats["seconds"], times)
    assert result.beats["rr_ms"].mean() == pytest.approx(60_000 / bpm, rel=0.01)
    assert set(result.beats["label"]) == {"N"}


@pytest.mark.parametrize(("gain", "offset"), [(1e-3, 0), (1e3, 0), (2e5, 2**23)])
def test_units_change_nothing(gain, offset):
    expected, found = (annotate(signal).waves for signal in (CLEAN, CLEAN * gain + offset))
    assert found["landmark"].equals(expected["landmark"])
    same_times(found["sample"], expected["sample"], within=1)


@pytest.mark.parametrize("at", [TIMES[10], TIMES[10] + 0.45])
def test_one_missing_sample_loses_nothing(at):
    signal = CLEAN.copy()
    signal[round(at * RATE_HZ)] = np.nan
    result = annotate(signal)
    same_times(result.beats["seconds"], TIMES)
    assert result.unreadable["cause"].tolist() == ["gap"]


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "gap"), (0.0, "flat"), (5.0, "clipped")])
def test_a_fault_is_reported_and_harms_nothing_around_it(value, cause):
    start, stop = TIMES[10] + 0.45, TIMES[20] + 0.45
    signal = CLEAN.copy()
    signal[span(start, stop)] = value
    result = annotate(signal)
    same_times(result.beats["seconds"], np.delete(TIMES, range(11, 21)))
    (stretch,) = result.unreadable.itertuples()
    assert stretch.cause == cause
    same_times([stretch.start_seconds, stretch.stop_seconds], [start, stop])
    assert np.isnan(result.beats["rr_ms"][11])
    assert saccade.summarise(signal, RATE_HZ)["pauses"].tolist() == [0]


@pytest.mark.parametrize("gain", [0.1, 0.25, 4, 10])
def test_a_change_of_gain_midway(gain):
    signal = CLEAN.copy()
    signal[span(TIMES[17] + 0.5, 99)] *= gain
    result = annotate(signal)
    same_times(result.beats["seconds"], TIMES)
    assert (result.beats["label"] != "N").sum() <= 1


def test_a_strip_of_two_beats():
    result = annotate(ecg(np.array([0.4, 1.2]), 1.7))
    same_times(result.beats["seconds"], [0.4, 1.2])
    assert result.beats["rr_ms"][1] == pytest.approx(800, abs=5)


CLOCK = np.arange(60 * RATE_HZ) / RATE_HZ
HISS = np.random.default_rng(0).normal(size=len(CLOCK))


@pytest.mark.parametrize(
    "signal",
    [
        pytest.param(HISS, id="white noise"),
        pytest.param(HISS.cumsum(), id="random walk"),
        pytest.param(np.sin(2 * np.pi * 1.2 * CLOCK), id="sine"),
        pytest.param(np.sin(2 * np.pi * 0.25 * CLOCK) + 0.01 * HISS, id="breathing"),
        pytest.param(np.sin(np.pi * 1.2 * CLOCK) ** 4 + 0.002 * HISS, id="pulse"),
        pytest.param((CLOCK % 1 < 0.2) + 0.01 * HISS, id="calibration pulses"),
    ],
)
def test_what_is_no_ecg_gets_no_rhythm(signal):
    with pytest.raises(saccade.InputError, match="not the kind of signal"):
        annotate(signal)


def test_a_flat_line_is_named():
    with pytest.raises(saccade.InputError, match="flat line"):
        annotate(np.full(3600, 0.5))


@pytest.mark.parametrize("other", [np.zeros(len(CLEAN)), HISS[: len(CLEAN)], CLEAN * np.nan])
@pytest.mark.parametrize("order", [1, -1])
def test_a_dead_or_noisy_lead_does_no_harm(other, order):
    result = annotate(np.c_[CLEAN, other][:, ::order])
    same_times(times_of(result, "QRS_peak"), TIMES)
    same_times(times_of(result, "P_peak"), TIMES - 0.16)
    assert result.unreadable.empty


def test_inverting_a_real_lead_moves_no_beat(data):
    signal = samples_of(data / "mitdb/119")[: 300 * RATE_HZ]
    upright, inverted = (annotate(sign * signal).beats["seconds"] for sign in (1, -1))
    assert len(upright) == len(inverted)
    assert (upright - inverted).abs().quantile(0.99) < 0.05


def test_every_export_gives_the_expected_beats(data):
    expected = pd.read_csv(data / "exports/expected.csv")
    for path in sorted(set((data / "exports").iterdir()) - {data / "exports/expected.csv"}):
        rate_hz = next((hz for hz in (360, 1000) if f"{hz}hz" in path.name), None)
        beats = saccade.annotate(path, rate_hz).beats
        same_times(beats["seconds"], expected["seconds"], within=0.05)
        assert beats["label"].tolist() == expected["label"].tolist(), path.name


# Some of the electrode motion is as rhythmic as a heart, and passes for one.
@pytest.mark.parametrize(("noise", "floor"), [("bw", 0.98), ("ma", 0.98), ("em", 0.85)])
def test_recorded_noise_is_unreadable(data, noise, floor):
    second_half = samples_of(data / "nstdb" / noise)[900 * RATE_HZ :]
    signal = np.r_[CLEAN, second_half]
    result = annotate(signal)
    lost = result.unreadable["stop_seconds"] - result.unreadable["start_seconds"]
    assert lost.sum() > floor * len(second_half) / RATE_HZ


def test_beats_never_meet_or_cross_in_a_wild_recording(data, tmp_path):
    put(varied(1034), tmp_path)
    assert saccade.annotate(tmp_path).beats["seconds"].diff().min() > 0.01


@pytest.mark.parametrize("value", [1e5, 1e20, -3e38])
@pytest.mark.parametrize("where", [0, 4000, slice(None, None, 300)], ids=str)
def test_a_wild_sample_is_a_gap_and_costs_no_beat(value, where):
    times = beat_times(120)
    signal = ecg(times)
    signal[where] = value
    result = saccade.annotate(signal, RATE_HZ)
    same_times(result.beats["seconds"], times)
    assert set(result.unreadable["cause"]) == {"gap"}


@pytest.mark.parametrize("size", [1e4, 1e20])
def test_a_burst_of_wild_samples_costs_only_its_surroundings(size):
    times = beat_times(300)
    signal = ecg(times)
    signal[20 * RATE_HZ : 30 * RATE_HZ] = np.random.default_rng(0).normal(0, size, 10 * RATE_HZ)
    seconds = saccade.annotate(signal, RATE_HZ).beats["seconds"]
    same_times(seconds[seconds > 45], times[times > 45])


def test_a_slow_heart_on_a_still_baseline_has_no_glitches():
    clock = np.arange(60 * RATE_HZ) / RATE_HZ
    signal = np.exp(-0.5 * ((clock % 4 - 2) / 0.011) ** 2) + 1e-9 * np.sin(clock)
    assert np.isfinite(without_glitches(signal.astype(np.float32), 288)).all()
