"""In a long recording each beat keeps landmarks of its own, however familiar its shape."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import saccade
from saccade.ingest import array_scene
from saccade.reading import Request, read_through
from tests.signals import RATE_HZ, beat_times, ecg, same_times, times_of

TIMES = beat_times(2400, 62)
COUNT = np.arange(len(TIMES))


def test_a_drifting_qt_is_followed():
    offsets = 0.29 + 0.05 * np.sin(COUNT / 9)
    result = saccade.annotate(ecg(TIMES, T=(offsets, 0.045, 0.3)), RATE_HZ)
    same_times(times_of(result, "T_peak"), TIMES + offsets, within=0.012)
    error_ms = result.beats["qt_ms"] - 1000 * offsets
    assert error_ms.std() < 6


def test_a_pr_that_lengthens_beat_by_beat_is_followed():
    offsets = -0.15 - 0.025 * (COUNT % 6)
    result = saccade.annotate(ecg(TIMES, P=(offsets, 0.022, 0.14)), RATE_HZ)
    same_times(times_of(result, "P_peak"), TIMES + offsets, within=0.015)
    assert (result.beats["pr_ms"] + 1000 * offsets).std() < 6


@pytest.mark.parametrize("leads", [1, 2])
def test_a_single_missing_p_is_absent_and_surprising(leads):
    missing = COUNT % 301 == 300
    signal = ecg(TIMES, P=(-0.16, 0.022, 0.14 * ~missing))
    result = saccade.annotate(np.c_[signal, -0.7 * signal][:, :leads], RATE_HZ)
    same_times(times_of(result, "P_peak"), np.repeat(TIMES[~missing] - 0.16, leads))
    assert result.beats["pr_ms"].isna().tolist() == missing.tolist()
    bits = result.beats["surprise_bits"]
    assert bits[missing].min() > 10 * bits.median()


def test_a_blocked_p_is_found_where_its_beat_failed_to_come():
    times, conducted = TIMES[:100], COUNT[:100] % 10 != 5
    waves = {"Q": (-0.03, 0.008, -0.1), "R": (0, 0.011, 1.1), "S": (0.03, 0.009, -0.25)}
    waves |= {"T": (0.27, 0.045, 0.3)}
    signal = ecg(times, **{name: (*wave[:2], wave[2] * conducted) for name, wave in waves.items()})
    result = saccade.annotate(signal, RATE_HZ)
    same_times(result.beats["seconds"], times[conducted])
    lone = result.waves[result.waves["beat"].isna()]
    assert set(lone["landmark"]) == {"P_peak"}
    same_times(lone["seconds"], times[~conducted] - 0.16)


def test_a_plain_pause_has_no_blocked_p():
    result = saccade.annotate(ecg(np.delete(TIMES[:100], [20, 50, 51])), RATE_HZ)
    assert not result.waves["beat"].isna().any()


def test_results_do_not_depend_on_where_chunks_end():
    scene = array_scene(ecg(TIMES), RATE_HZ)
    samples = np.concatenate([chunk[0] for chunk in scene.chunks()])
    snapshot = saccade.Memory().snapshot()

    def waves(cuts):
        parts, tables = [[part] for part in np.split(samples, cuts)], []
        chunked, request = replace(scene, chunks=lambda: iter(parts)), Request(frozenset({"waves"}))
        read_through(chunked, snapshot, request, lambda name, table: tables.append(table))
        return pa.concat_tables(tables).to_pandas()

    cuts = np.sort(np.random.default_rng(0).integers(len(samples), size=200))
    pd.testing.assert_frame_equal(waves(cuts), waves([]), check_exact=True)
