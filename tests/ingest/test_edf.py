from datetime import date, datetime, time

import edfio
import numpy as np
import pytest

from saccade.errors import InputError
from saccade.ingest import open_scene
from saccade.ingest.source import CHUNK_SAMPLES
from tests.ingest.reading import names, refusal, values, wave


def signal(data, label="ECG", rate_hz=200, unit="mV", kind=edfio.EdfSignal):
    return kind(data, rate_hz, label=label, physical_dimension=unit)


def write(tmp_path, *signals, **header):
    path = tmp_path / "night.edf"
    edfio.Edf(signals, **header).write(path)
    return path


def patch(path, at, text):
    content = bytearray(path.read_bytes())
    content[at : at + len(text)] = text
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("file", "kind"), [(edfio.Edf, edfio.EdfSignal), (edfio.Bdf, edfio.BdfSignal)]
)
def test_a_long_file_gives_its_ecg_in_millivolts(tmp_path, file, kind):
    ecg, path = wave(200 * 1500), tmp_path / f"night.{file.__name__.upper()}"
    signals = [
        signal(wave(100 * 1500), "C3-M2", 100, "uV", kind),
        signal(ecg * 1000, "EKG", 200, "uV", kind),
    ]
    file(signals, annotations=[edfio.EdfAnnotation(3, None, "lights off")]).write(path)
    scene = open_scene(path)
    assert [(x.name, x.rate_hz, x.calibrated) for x in scene.leads] == [("EKG", 200, True)]
    assert max(len(chunk[0]) for chunk in scene.chunks()) <= CHUNK_SAMPLES
    np.testing.assert_allclose(values(scene)[0], ecg, atol=1e-4)


def test_a_real_file_agrees_with_edfio(data):
    path = data / "formats/plux_supine_1min.edf"
    scene = open_scene(path)
    assert (names(scene), scene.start) == (["ECG"], datetime(2020, 3, 16, 19, 15, 24))
    np.testing.assert_allclose(values(scene)[0], edfio.read_edf(path).signals[0].data, atol=1e-6)


@pytest.mark.parametrize("day", [date(2031, 5, 6), None])
def test_the_start_is_kept_and_the_patient_is_not(tmp_path, day):
    path = write(
        tmp_path,
        signal(wave(400)),
        patient=edfio.Patient(name="Jane_Roe"),
        recording=edfio.Recording(startdate=day),
        starttime=time(22, 10, 5, 250_000),
        annotations=[],
    )
    scene = open_scene(path)
    assert scene.start == datetime.combine(day or date(1900, 1, 1), time(22, 10, 5, 250_000))
    assert "Roe" not in repr(scene)


def test_gaps_in_a_discontinuous_file_keep_the_times(tmp_path):
    ecg = wave(800)
    path = write(tmp_path, signal(ecg), signal(wave(40), "Resp", 10, ""), annotations=[])
    patch(path, 192, b"EDF+D")
    content = path.read_bytes().replace(b"+3\x14\x14", b"+9\x14\x14")
    path.write_bytes(content.replace(b"+2\x14\x14", b"+5\x14\x14"))
    lead, breath = values(open_scene(path, leads=[0, 1]))
    gap = np.full(600, np.nan)
    np.testing.assert_allclose(lead, np.r_[ecg[:400], gap, ecg[400:600], gap, ecg[600:]], atol=1e-4)
    assert (len(breath), np.isnan(breath).sum()) == (100, 60)

    path.write_bytes(content.replace(b"+2\x14\x14", b"+0\x14\x14"))
    assert "data record 2 starts at 0 s" in refusal(path)


def test_an_unfinished_file_is_read_to_its_last_whole_record(tmp_path):
    path = write(tmp_path, signal(wave(800)))
    patch(path, 236, b"-1      ")
    path.write_bytes(path.read_bytes()[:-10])
    assert len(values(open_scene(path))[0]) == 600


@pytest.mark.parametrize("micro", [b"\xb5V", "µV".encode()])
def test_a_micro_sign_in_the_unit(tmp_path, micro):
    path = write(tmp_path, signal(wave(400) * 1000, unit="uV"))
    patch(path, 256 + 96, micro)
    np.testing.assert_allclose(values(open_scene(path))[0], wave(400), atol=1e-4)


def test_a_signal_without_a_range_is_uncalibrated(tmp_path):
    path = write(tmp_path, signal(wave(400)))
    patch(path, 256 + 104, b"0       0       ")
    scene = open_scene(path)
    assert not scene.leads[0].calibrated
    assert np.corrcoef(values(scene)[0], wave(400))[0, 1] > 0.999


@pytest.mark.parametrize(
    ("kept", "cause"), [(-1, "promises 4 data records, the file holds 3"), (300, "cut short")]
)
def test_a_truncated_file_is_refused_at_open(tmp_path, kept, cause):
    path = write(tmp_path, signal(wave(800)))
    opened = open_scene(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=cause):
        open_scene(path)
    with pytest.raises(InputError, match=r"night\.edf: changed while"):
        values(opened)


def test_limits_are_stated(tmp_path):
    path = write(tmp_path, signal(wave(800)))
    patch(path, 252, b"9999")
    assert "limit of 512" in refusal(path)


def test_a_file_without_an_ecg_lists_its_channels(tmp_path):
    path = write(tmp_path, signal(wave(400), "EEG Fpz-Cz", unit="uV"), signal(wave(400), "Resp"))
    assert "0 (EEG Fpz-Cz), 1 (Resp)" in refusal(path)
