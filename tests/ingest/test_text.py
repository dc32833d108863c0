import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade.errors import InputError
from saccade.ingest import open_scene
from tests.ingest.reading import names, refusal, values, wave

ECG = wave(300)


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    def write(*lines, end="\n", encoding="utf-8"):
        path = tmp_path_factory.mktemp("text") / "export.csv"
        path.write_bytes((end.join(lines) + end).encode(encoding))
        return path

    return write


def rows(form, mark="."):
    cells = (
        {"n": n, "s": n / 250, "ms": n * 4, "mv": x, "uv": x * 1000} for n, x in enumerate(ECG)
    )
    return [form.format(**cell).replace(".", mark) for cell in cells]


def check(scene, name, *, calibrated=True):
    assert [(x.name, x.rate_hz, x.calibrated) for x in scene.leads] == [(name, 250, calibrated)]
    np.testing.assert_allclose(values(scene)[0], ECG, atol=1e-6)


@pytest.mark.parametrize(
    ("above", "form", "mark", "name"),
    [
        ("Temps (ms);Tension (µV)", "{ms};{uv:.1f}", ",", "Tension"),
        ("time_s,ecg_mV,hr", "{s},{mv},60", ".", "ecg"),
        ("Timestamp,Sample (mV)", "{ms},{mv}", ".", "Sample"),
        ("sensor timestamp [ms] ecg [uV]", "{ms} {uv:.0f}", ".", "ecg"),
        ("Title=\tECG (mV)\tResp\nRange=\t2.0 mV\t10.0 V", "{s}\t{mv}\t{uv}", ".", "ECG"),
        ('Quarterly report\nfs=250\nUnit: mV\n""', "{mv}", ".", "ch0"),
        ("fs,250,ok\nLead,Lead I,ok\nUnit,µV,ok", "{uv:.3f},,ok", ".", "Lead I"),
        ("time,mV", "{ms},{mv}", ".", "ch0"),
        ("s\tmV", "{s}\t{mv}", ",", "ch0"),
        ("t,ECG (mV)", '"{s}","{mv}"', ",", "ECG"),
        ("Time (s)   ECG (mV)", "  {s:.3f}   {mv:7.3f}", ",", "ECG"),
        ("# time ecg[mV]", "{s:.18e} {mv:.18e}", ".", "ecg"),
        ("ECG [uV]|label|seconds", "{uv:.0f}|N|{s}", ".", "ECG"),
        ("time,ecg (mV),hr,rr,marker", "17093000{ms:05}000000,{mv}", ".", "ecg"),
        ("Time,II\n(s),(mV)\n---,---", "{s},{mv},", ".", "II"),
        ("'sample interval','V5'\n'0.004 sec','mV'", "{n},{mv}", ".", "V5"),
        ("Notch filter: 50 Hz\nSampling rate (Hz): 250\nUnits: mV", "{mv}", ".", "ch0"),
        ("% Interval= 4 ms\nECG (mV)", "{mv}", ",", "ECG"),
        ("fs=0.25 kHz\nindex;II / mV", "{n};{mv}", ".", "II"),
        (
            "Messung,250 Hertz\n\nAbleitung,Ableitung I\nEinheit,µV\n",
            "{uv:.3f}",
            ",",
            "Ableitung I",
        ),
        (
            'Taux,"250,0 hertz"\nDérivation,Dérivation I\nUnité,µV',
            '"{uv:.3f}"',
            ",",
            "Dérivation I",
        ),
        ("Sample Rate,250 hertz\n,\nLead,Lead I\nUnit,µV\n,", "{uv:.3f},", ".", "Lead I"),
    ],
)
def test_devices_and_locales(write, above, form, mark, name):
    check(open_scene(write(above, *rows(form, mark))), name)


@pytest.mark.parametrize("options", [{}, {"index": False}, {"header": False, "index": False}])
def test_what_pandas_writes_for_unnamed_columns(tmp_path, options):
    path = tmp_path / "frame.csv"
    pd.DataFrame(np.c_[np.arange(300) / 250, ECG]).to_csv(path, **options)
    check(open_scene(path), "1" if options.get("header", True) else "ch0", calibrated=False)


@pytest.mark.parametrize("missing", ["NaN", "NA", '""', "#N/A", "inf"])
def test_a_missing_value_is_a_gap(write, missing):
    path = write("ecg", missing, "0.5", missing, "0.25", "1")
    read = values(open_scene(path, rate_hz=250))[0]
    np.testing.assert_array_equal(read, [np.nan, 0.5, np.nan, 0.25, 1])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "-12,25", "7"], [1234.5, -12.25, 7]),
        (["1,234.5", "\u221212.25", "1,007"], [1234.5, -12.25, 1007]),
        (["1 234", "987", "1'002"], [1234, 987, 1002]),
        (["1.650", "1.702", "1.433"], [1.65, 1.702, 1.433]),
    ],
)
def test_thousands_separators(write, cells, expected):
    path = write("n;ecg", *(f"{n};{cell}" for n, cell in enumerate(cells)))
    np.testing.assert_allclose(values(open_scene(path, rate_hz=250))[0], expected, rtol=1e-6)


def test_fractions_that_begin_late_in_a_file(write):
    path = write("ecg;resp", *["0;0"] * 70_000, "1,024;0", "0,5;0")
    np.testing.assert_allclose(values(open_scene(path, rate_hz=250))[0][-2:], [1.024, 0.5])


def test_a_micro_sign_from_windows(write):
    check(open_scene(write("t;EKG (µV)", *rows("{s};{uv:.0f}"), encoding="cp1252")), "EKG")


@pytest.mark.parametrize("footer", ["Total,12.5", "End of export", "# 300 rows", ",12.5"])
def test_a_footer_is_no_sample(write, footer):
    check(open_scene(write("t,ecg (mV)", *rows("{s},{mv}"), footer)), "ecg")


@pytest.mark.parametrize(
    ("above", "form"),
    [
        ("Name,Jane Roe\nDate of Birth,1950-02-03 00:00:00", "{mv}"),
        ("Jane Roe", "{mv}"),
        ("ECG of Jane Roe", "{mv}"),
        ("Roe", "{mv}"),
        ("Patient,Jane Roe", "{n},{mv}"),
        ("Geburtsdatum;3.2.1950", "{n};{mv}"),
    ],
)
def test_the_patient_is_not_kept(write, above, form):
    scene = open_scene(write(above, *rows(form)), rate_hz=250)
    check(scene, "ch0", calibrated=False)
    assert scene.start is None


def test_opensignals_with_a_counter_that_wraps_and_skips(write):
    device = {
        "sensor": ["EDA", "ECG"],
        "column": ["nSeq", "I1", "A1", "A2"],
        "sampling rate": 100,
        "date": "2020-1-7",
        "time": "9:5:3.250",
    }
    kept = np.delete(np.arange(300), [40, 41, 42])
    lines = (f"{n % 16}\t0\t7\t{ECG[n]}\t" for n in kept)
    scene = open_scene(write("# " + json.dumps({"box": device}), "# EndOfHeader", *lines))
    assert (names(scene), scene.start) == (["ECG"], datetime(2020, 1, 7, 9, 5, 3, 250_000))
    np.testing.assert_allclose(values(scene)[0][kept], ECG[kept], atol=1e-6)


TABLE = rows("{s},{mv}")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (rows("{mv}"), "rate is not stated"),
        (["time,ecg", *rows("{n},{mv}")], "rate is not stated"),
        (["Sampling rate: 1,000 Hz", *rows("{mv}")], "rate is not stated"),
        (["Sample rate: 500 Hz", "t,ecg", *TABLE], "500 Hz, but its times show 250 Hz"),
        (["t,a,b", *rows("{s},{mv},{uv}")], "choose with --lead from 0 (a), 1 (b)"),
        (["t,ecg", *TABLE[:9], "Name,Jane Roe", *TABLE[9:]], "line 11 has no number in column 1"),
        (["t,ecg", "0.0,oops", *TABLE[1:]], "line 2 has no number in column 2"),
        (["t,ecg", *TABLE[:9], "0.036,1,2,3", *TABLE[10:]], "line 11 has more columns"),
        (["t,ecg", *TABLE[:9], '0.036,"1', *TABLE[10:]], "quotation mark"),
        (["t,ecg", *TABLE, "1"], "backwards on line 302"),
        (["t,ecg", *TABLE, *TABLE], "backwards on line 302"),
        (["t,ecg", *rows("{s:.3f},{mv:.3f}", ",")], "both columns and decimals"),
        (["t;ecg", "0;998", "4;1.024", "8;999"], "decimals or thousands"),
        (["ecg", "0.5", *[""] * 9, "0.5"], "line 3 is empty"),
        (["I,II", "0.5,0.1", ",", "0.5,0.1"], "line 3 is empty"),
        ([",".join(["0.5"] * 600)], "one row for each sample"),
        (["Dear Jane Roe,", "see you on the 3rd."], "no columns of numbers"),
        (['# {"box": {"sampling rate": 100', *TABLE], "OpenSignals header is damaged"),
        (["PK\x03\x04\x00\x00"], "not UTF-8 text"),
    ],
)
def test_what_is_ambiguous_or_damaged_names_its_cause(write, lines, cause):
    message = refusal(write(*lines))
    assert cause in message
    assert "Roe" not in message


def test_a_file_that_shrinks_after_opening(write):
    path = write("t,ecg", *TABLE)
    scene = open_scene(path)
    path.write_text("t,ecg\n0.0,1\n")
    with pytest.raises(InputError, match="changed while"):
        values(scene)


@given(
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    quote=st.sampled_from(["", '"']),
    case=st.sampled_from([str, str.upper, str.lower]),
    titles=st.lists(
        st.sampled_from(["Resting ECG", "", "Ward 7", "Exported 2024-03-01"]), max_size=3
    ),
    empty_rows=st.lists(st.integers(0, 300), max_size=3),
    order=st.permutations(range(3)),
    rate_hz=st.sampled_from([50, 100, 128, 204.8, 360, 511.4, 1000, 2000]),
    samples=st.integers(20, 300),
)
def test_the_way_of_writing_changes_nothing(
    write, dialect, end, encoding, quote, case, titles, empty_rows, order, rate_hz, samples
):
    separator, mark = dialect
    table = [[case(title) for title in ("Time[s]", "ECG[mV]", "Resp")]]
    table += [[f"{n / rate_hz:.7f}", f"{x}", f"{-x}"] for n, x in enumerate(ECG[:samples])]
    lines = [
        separator.join(quote + row[i].replace(".", mark) + quote for i in order) for row in table
    ]
    for at in empty_rows:
        lines.insert(at, "")
    scene = open_scene(write(*titles, *lines, end=end, encoding=encoding))
    assert [(x.name.lower(), x.rate_hz, x.calibrated) for x in scene.leads] == [
        ("ecg", rate_hz, True)
    ]
    np.testing.assert_allclose(values(scene)[0], ECG[:samples], atol=1e-6)


@given(st.lists(st.floats(-500, 500, width=32), min_size=1, max_size=50), st.sampled_from(".,"))
def test_any_column_of_numbers_reads_back(write, signal, mark):
    path = write("ECG (mV)", *(f"{x:.9e}".replace(".", mark) for x in signal))
    np.testing.assert_allclose(values(open_scene(path, rate_hz=250))[0], signal, rtol=1e-6)


@given(st.integers(0, 400), st.integers(0, 30), st.text('0123456789.,;:-e"# \t\nNaé', max_size=30))
def test_damage_gives_a_scene_or_a_cause(write, at, cut, noise):
    text = "\n".join(["t,ecg", *TABLE[:40]])
    try:
        scene = open_scene(write(text[:at] + noise + text[at + cut :]))
        assert values(scene)
    except InputError as error:
        assert "unknown format" not in str(error)
