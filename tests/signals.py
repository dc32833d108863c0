"""Made-up ECGs, whose every wave is known."""

import numpy as np
import pytest

RATE_HZ = 360
WAVES = {"P": (-0.16, 0.022, 0.14), "Q": (-0.03, 0.008, -0.1), "R": (0, 0.011, 1.1)}
WAVES |= {"S": (0.03, 0.009, -0.25), "T": (0.27, 0.045, 0.3)}
"""Offset and width in seconds, and height in millivolts."""


def beat_times(seconds=30, bpm=72):
    interval = 60 / bpm
    times = np.arange(0.6, seconds - 0.6, interval)
    return times + 0.02 * interval * np.sin(np.arange(len(times)))


def ecg(times, seconds=None, rate_hz=RATE_HZ, noise=0.008, **changes):
    """A change such as `P=(offset, width, height)` may give each value beat by beat."""
    clock = np.arange(round((seconds or times[-1] + 0.7) * rate_hz)) / rate_hz
    signal = 0.05 * np.sin(1.5 * clock) + np.random.default_rng(0).normal(0, noise, len(clock))
    for wave in (WAVES | changes).values():
        for time, offset, width, height in np.broadcast(times, *wave):
            near = slice(*np.searchsorted(clock, time + offset + np.array([-5, 5]) * width))
            signal[near] += height * np.exp(-0.5 * ((clock[near] - time - offset) / width) ** 2)
    return signal


def at_rate(bpm):
    """Waves that draw together as the heart speeds up."""
    scale = min(np.sqrt(72 / bpm), 1.2)
    return {"P": (-0.16 * min(scale, 1), 0.02, 0.14), "T": (0.27 * scale, 0.045 * scale, 0.3)}


def same_times(found, expected, within=0.02):
    assert np.asarray(found) == pytest.approx(np.asarray(expected), abs=within)


def times_of(result, landmark):
    return result.waves[result.waves["landmark"] == landmark]["seconds"].to_numpy()


def saved_csv(path, signal):
    """With times, and leads I and II in millivolts."""
    table = np.c_[np.arange(len(signal)) / RATE_HZ, signal]
    titles = ",".join(["time (s)", "I (mV)", "II (mV)"][: table.shape[1]])
    np.savetxt(path, table, "%.6f", ",", header=titles, comments="")
    return path
