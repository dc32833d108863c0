"""From a blank memory and one pointer."""

import numpy as np
import pytest

import saccade
from benchmarks.common import scratch_memory
from benchmarks.pointer import CONTROLS, NESTED, examine, grow, strides
from benchmarks.scoring import partners
from tests.signals import RATE_HZ, beat_times, ecg, same_times, times_of


@pytest.fixture
def blank():
    with scratch_memory(blank=True) as memory:
        yield memory


def test_one_r_peak_grows_into_the_cardiac_cycle(data, blank):
    offsets = grow(data / "ludb", 0, blank).groupby("name")["offset_ms"].first()
    assert offsets.to_dict() == pytest.approx({"P_peak": -130, "T_peak": 240}, abs=20)
    assert len(saccade.query(NESTED, memory=blank)) > 0
    figures = examine(data / "ludb", blank)
    for name, floor in (("QRS_peak", 99), ("T_peak", 97), ("P_peak", 93)):
        assert figures[f"{name} F1"] >= floor
    for name in ("P_peak", "T_peak"):
        constant = figures[f"{name} spread of a constant offset, ms"]
        assert figures[f"{name} spread, ms"] <= constant / 2
    assert figures["blanked P absent, %"] >= 90


def test_the_same_code_finds_strides(data, blank):
    assert min(strides(data / "gait", 5, blank).values()) >= 95


@pytest.mark.parametrize("height", [0, 50])
def test_nothing_is_discovered_in_noise_or_between_random_pulses(blank, height):
    random = np.random.default_rng(0)
    places = 200 + np.cumsum(60 + random.exponential(140, 100)).astype(int)
    signal = random.normal(size=places[-1] + 100)
    for place in places:
        signal[place - 10 : place + 11] += height * np.hanning(21)
    saccade.teach(signal, 250, at=places[20] / 250, name="pulse", memory=blank)
    try:
        found = saccade.learn(signal, 250, memory=blank).beats["sample"]
    except saccade.InputError:
        assert not height
    if height:
        assert (partners(places, found.values, 2) >= 0).all()
        assert len(found) >= 0.9 * len(places)
    cypher = "MATCH (:Indicator)-[c:CONTROL]->() WHERE c.origin = 'discovered' RETURN c.offset_ms"
    assert saccade.query(cypher, memory=blank).empty
    assert saccade.query(CONTROLS, memory=blank).empty


def test_a_pointer_adds_a_wave_to_the_starter():
    times = beat_times(60, 55)
    signal = ecg(times, U=(0.5, 0.03, 0.1))
    with scratch_memory() as memory:
        before = saccade.annotate(signal, RATE_HZ, memory=memory)
        saccade.teach(signal, RATE_HZ, at=times[5] + 0.51, name="U_peak", memory=memory)
        after = saccade.annotate(signal, RATE_HZ, memory=memory)
    same_times(times_of(after, "U_peak"), times + 0.5)
    same_times(times_of(after, "T_off"), times_of(before, "T_off"), within=0)


@pytest.mark.parametrize(("at", "cause"), [(99, "nothing at 99 s"), (25, "flat or missing")])
def test_a_pointer_at_nothing_is_refused(blank, at, cause):
    signal = ecg(beat_times())
    signal[20 * RATE_HZ :] = np.nan
    with pytest.raises(saccade.InputError, match=cause):
        saccade.teach(signal, RATE_HZ, at=at, name="R", memory=blank)
    assert saccade.query("MATCH (i:Indicator) RETURN i.id", memory=blank).empty
