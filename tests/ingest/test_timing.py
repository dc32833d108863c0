from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade.ingest import open_scene
from tests.ingest.reading import refusal, values, wave


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    def timed(stamps, signal=None):
        path = tmp_path_factory.mktemp("timing") / "timed.csv"
        signal = wave(len(stamps)) if signal is None else signal
        rows = (f"{stamp},{value}\n" for stamp, value in zip(stamps, signal, strict=True))
        path.write_text("time,ecg\n" + "".join(rows))
        return path

    return timed


def error_s(scene, true_s):
    """How far the scene's time of any row is from its true time."""
    read_s = np.flatnonzero(np.isfinite(values(scene)[0])) / scene.leads[0].rate_hz
    return abs(read_s - (true_s - true_s[0])).max()


@pytest.mark.parametrize("rate_hz", [50, 100, 130, 360, 400, 480, 511.4, 720, 900, 997, 1024, 2000])
def test_the_rate_survives_rounding_to_milliseconds(timed, rate_hz):
    lead = open_scene(timed([f"{n / rate_hz:.3f}" for n in range(12_000)])).leads[0]
    assert (lead.rate_hz, lead.samples) == (rate_hz, 12_000)


@given(
    rate_hz=st.sampled_from([128, 250, 360, 511.4]),
    decimals=st.sampled_from([3, 6]),
    drops=st.lists(st.tuples(st.integers(1, 5000), st.sampled_from([1, 2, 73, 900])), max_size=4),
)
def test_dropped_rows_become_gaps(timed, rate_hz, decimals, drops):
    signal = wave(6000)
    for first, count in drops:
        signal[first : first + count] = np.nan
    kept = np.flatnonzero(np.isfinite(signal))
    scene = open_scene(timed(np.round(kept / rate_hz, decimals), signal[kept]))
    assert scene.leads[0].rate_hz == rate_hz
    np.testing.assert_allclose(values(scene)[0], signal, atol=1e-6)


def test_gaps_across_blocks(timed):
    kept = np.delete(np.arange(700_000), np.r_[1000:301_000, 500_000:500_002])
    scene = open_scene(timed(kept / 250))
    assert error_s(scene, kept / 250) == 0
    assert max(len(chunk[0]) for chunk in scene.chunks()) < 300_000


@pytest.mark.parametrize("pause_s", [0, 20])
@pytest.mark.parametrize("clock", ["jitter", "packets", "bursts", "stall", "seconds"])
def test_rough_clocks_keep_the_times(timed, clock, pause_s):
    n = np.arange(73 * 200)
    true_s = n / 130 + pause_s * (n >= 73 * 120)
    packet_s = true_s[n // 73 * 73]
    stamps = {
        "jitter": true_s + np.random.default_rng(0).uniform(0, 0.006, len(n)),
        "packets": packet_s,
        "bursts": packet_s + n % 73 * 1e-5,
        "stall": np.maximum(true_s, (n >= 3000) * true_s[3004]),
        "seconds": np.floor(true_s),
    }[clock]
    scene = open_scene(timed(stamps.round(6)))
    assert scene.leads[0].rate_hz == 130
    assert error_s(scene, true_s) < 0.02


@pytest.mark.parametrize(
    ("form", "day"),
    [
        ("%Y-%m-%dT%H:%M:%S.%f+01:00", (2024, 2, 29)),
        ("%H:%M:%S.%f", (1900, 1, 1)),
        ("%m/%d/%Y %I:%M:%S.%f %p", (1900, 1, 1)),
        ("'[%H:%M:%S.%f %d/%m/%Y]'", (1900, 1, 1)),
    ],
)
def test_clock_times_pass_midnight(timed, form, day):
    start = datetime(2024, 2, 29, 23, 59, 58)
    scene = open_scene(timed([f"{start + timedelta(seconds=n / 200):{form}}" for n in range(900)]))
    lead = scene.leads[0]
    assert (lead.rate_hz, lead.samples, scene.start) == (200, 900, datetime(*day, 23, 59, 58))


@pytest.mark.parametrize("later_hz", [125, 200, 240, 500])
def test_a_change_of_rate_is_refused(timed, later_hz):
    stamps = np.r_[np.arange(5000) / 250, 20 + np.arange(5000) / later_hz]
    assert "too uneven" in refusal(timed(stamps.round(6)))


def test_a_given_rate_must_agree_with_the_times(timed):
    path = timed(np.round(np.arange(500) / 360, 3))
    assert open_scene(path, rate_hz=360).leads[0].rate_hz == 360
    assert "360 Hz, but --fs says 250" in refusal(path, rate_hz=250)
