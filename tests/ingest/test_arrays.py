import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from saccade.errors import InputError
from saccade.ingest import array_scene, open_scene
from saccade.ingest.source import CHUNK_SAMPLES
from tests.ingest.reading import names, refusal, values, wave

PAIR = np.stack([wave(500), wave(500, 1)])


@pytest.mark.parametrize("given", [PAIR, PAIR.T, PAIR.tolist(), pd.DataFrame(PAIR.T)])
def test_either_orientation_gives_the_same_leads(given):
    scene = array_scene(given, 250)
    assert names(scene) == ["ch0", "ch1"]
    np.testing.assert_array_equal(values(scene), PAIR.astype(np.float32))


@pytest.mark.parametrize(("unit", "factor"), [("V", 1e-3), ("mV", 1), ("µV", 1e3), ("uv", 1e3)])
def test_units_become_millivolts(unit, factor):
    scene = array_scene(PAIR[0] * factor, 250, unit=unit)
    assert scene.leads[0].calibrated
    np.testing.assert_allclose(values(scene)[0], PAIR[0], atol=1e-6)


def test_counts_with_a_big_offset_keep_their_detail():
    counts = np.round(wave(CHUNK_SAMPLES + 9) * 1000).astype(np.int64)
    read = values(array_scene(counts + 2**31, 250))[0]
    np.testing.assert_array_equal(np.diff(read), np.diff(counts))


@pytest.mark.parametrize(
    "given",
    [
        np.array([1, np.inf, 3], np.float32),
        [1, None, 3],
        np.ma.array([1, 2, 3], mask=[0, 1, 0]),
        pd.Series([1, None, 3], dtype="Int64"),
    ],
)
def test_what_is_missing_is_nan_and_the_input_is_untouched(given):
    before = repr(given)
    np.testing.assert_array_equal(values(array_scene(given, 250))[0], [1, np.nan, 3])
    assert repr(given) == before


@pytest.mark.parametrize(
    ("titles", "leads"),
    [
        ("time,ECG (mV),Resp,ABP,HR", "ECG"),
        ("sample #,Lead I,aVF,V5,MLII,MCL1,Pleth", "Lead I,aVF,V5,MLII,MCL1"),
        ("ECG_Raw,ECG_Rate,ECG_Quality,ECG_R_Peaks", "ECG_Raw"),
        ("EEG C3-REF,EEG EKG1-REF,C4", "EEG EKG1-REF"),
        ("DI,DII,C1,C2", "DI,DII,C1,C2"),
        ("nSeq,DI,CH1", "CH1"),
        ("a [uV],b [uV],c [mmHg]", "a,b"),
        ("ECG,ecg", "ECG,ecg_1"),
    ],
)
def test_leads_are_picked_by_name_and_unit(titles, leads):
    frame = pd.DataFrame({title: wave(20) for title in titles.split(",")}).assign(note="text")
    assert names(array_scene(frame, 250)) == leads.split(",")


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        (PAIR, {"rate_hz": None}, "rate is not stated"),
        (PAIR, {"rate_hz": float("nan")}, "outside the limits"),
        (PAIR, {"rate_hz": -250}, "outside the limits"),
        (PAIR, {"unit": "mmHg"}, "unknown unit"),
        (PAIR, {"leads": [2]}, r"no lead 2.*0 \(ch0\), 1 \(ch1\)"),
        (pd.DataFrame({"a": [1, 2], "b": [2, 1]}), {}, r"cannot tell.*0 \(a\), 1 \(b\)"),
        ([], {}, "no signal"),
        (np.zeros((3, 3, 3)), {}, "no signal"),
        (["a", "b"], {}, "numbers"),
        ([[1, 2], [3]], {}, "equal length"),
        (np.zeros((600, 600)), {}, "limit of 512"),
        (np.broadcast_to(0.0, 46 * 86_400 * 250), {}, "limit of 45"),
    ],
)
def test_bad_input_names_its_cause(given, options, cause):
    with pytest.raises(InputError, match=f"^signal: .*{cause}"):
        array_scene(given, **{"rate_hz": 250, **options})


def test_npy_files(tmp_path):
    path = tmp_path / "pair.npy"
    np.save(path, PAIR)
    assert open_scene(path, rate_hz=250).digest == array_scene(PAIR, 250).digest
    assert "--fs" in refusal(path)
    path.write_bytes(path.read_bytes()[:-8])
    assert "truncated" in refusal(path, rate_hz=250)
    np.save(path, np.array([{}]))
    assert "not an array of numbers" in refusal(path, rate_hz=250)


def test_importing_the_readers_loads_no_heavy_library():
    script = "import sys, saccade.ingest; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"wfdb", "pandas", "scipy", "pyarrow", "edfio"} & set(loaded)
