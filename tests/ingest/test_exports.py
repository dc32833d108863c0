import numpy as np
import pytest

from saccade.ingest import open_scene
from tests.ingest.reading import names, refusal, values


@pytest.mark.parametrize(
    ("file", "given_hz", "rate_hz", "leads", "gain"),
    [
        ("adc_counts_360hz.csv", 360, 360, ["MLII", "V1"], 200),
        ("chest_strap.txt", None, 130, ["ecg"], 1),
        ("inverted_second_channel.edf", None, 256, ["EKG"], -1),
        ("one_column_1000hz.txt", 1000, 1000, ["ch0"], 0.001),
        ("spreadsheet.csv", None, 250, ["Spannung"], 1),
        ("two_header_rows.csv", None, 360, ["MLII", "V1"], 1),
        ("watch.csv", None, 511.4, ["Lead I"], 1),
    ],
)
def test_exports_agree_with_their_original(data, file, given_hz, rate_hz, leads, gain):
    scene = open_scene(data / "exports" / file, rate_hz=given_hz)
    lead = scene.leads[0]
    assert (names(scene), lead.rate_hz, lead.calibrated) == (leads, rate_hz, abs(gain) == 1)
    assert scene.seconds == pytest.approx(30, abs=0.01)
    original = values(open_scene(data / "mitdb/119"))[0][: 30 * 360]
    expected = np.interp(np.arange(lead.samples) / rate_hz, np.arange(30 * 360) / 360, original)
    read = values(scene)[0] / gain
    assert np.corrcoef(expected, read)[0, 1] > 0.99
    assert np.polyfit(expected, read, 1)[0] == pytest.approx(1, abs=0.03)
    if given_hz:
        assert "--fs" in refusal(data / "exports" / file)


def test_opensignals(data):
    scene = open_scene(data / "formats/plux_ecg_sample.txt")
    assert (names(scene), scene.leads[0].rate_hz, scene.leads[0].samples) == (["ECG"], 200, 2370)
    assert scene.start.year == 2017


def test_inertial_sensors_are_read_only_by_choice(data):
    path = data / "gait/imu_sample.csv"
    assert "no channel is an ECG lead" in refusal(path, rate_hz=204.8)
    scene = open_scene(path, rate_hz=204.8, leads=["left_sensor_gyr_y"])
    expected = np.loadtxt(path, delimiter=",", skiprows=2, usecols=9)
    np.testing.assert_allclose(values(scene)[0], expected, rtol=1e-6)
