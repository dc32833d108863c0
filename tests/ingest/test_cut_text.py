"""Text whose writer stopped in the middle of a row."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from saccade.ingest import open_scene, text_rows
from tests.ingest.reading import values, wave

ECG = wave(252)  # the last rows pass a whole second, where times change their length
NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


def lines(form):
    return [
        form.format(s=n / 250, ms=4 * n, mv=mv, at=NOON + timedelta(milliseconds=4 * n))
        for n, mv in enumerate(ECG)
    ]


def read(path, text):
    path.write_text(text, newline="")
    scene = open_scene(path)
    assert [lead.rate_hz for lead in scene.leads] == [250]
    return values(scene)[0]


@pytest.mark.parametrize(
    ("titles", "rows", "end"),
    [
        ("time (s),II (mV)", lines("{s:.6f},{mv:.3f}"), "\n"),
        ("II (mV),time (s)", lines("{mv},{s:.3f}"), "\r\n"),
        ("II (mV)\ttime (ms)", lines("{mv}\t{ms}"), "\n"),
        ("time,II (mV)", lines("{at:%H:%M:%S.%f},{mv:.2e}"), "\n"),
        ("II (mV),time", lines("{mv},{at:%Y-%m-%d %H:%M:%S.%f}"), "\n"),
        ('"time (s)","II (mV)"', lines('"{s}","{mv}"'), "\n"),
        ("Zeit (s);II (mV)", [x.replace(".", ",") for x in lines("{s};{mv:.3f}")], "\r\n"),
        ("t II", lines("{s:.3f} {mv:7.3f}"), "\n"),
        ("fs=250\nII (mV)", lines("{mv:.3f}"), "\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_cut_anywhere_reads_as_its_whole_rows(tmp_path, titles, rows, end):
    path, text = tmp_path / "cut.csv", end.join([titles, *rows[:-2], ""])
    clean = read(path, end.join([titles, *rows, ""]))
    for count, row in enumerate(rows[-2:], len(rows) - 2):
        for cut in range(len(row + end)):
            whole = count + (cut >= len(row))
            found = read(path, text + (row + end)[:cut])
            np.testing.assert_array_equal(found, clean[:whole], f"cut after {row[:cut]!r}")
        text += row + end


@pytest.mark.parametrize("form", ["{mv},{s}", "{mv},{at}", "{s},{mv},", "{s},{mv},ok"])
def test_where_a_cut_cannot_be_seen_it_touches_only_the_last_sample(tmp_path, form):
    *rows, last = lines(form)
    titles = "II,time" if form.startswith("{mv}") else "time,II"
    for cut in range(len(last) + 1):
        found = read(tmp_path / "cut.csv", "\n".join([titles, *rows, last[:cut]]))
        assert len(found) in (len(rows), len(ECG))
        np.testing.assert_allclose(found[: len(rows)], ECG[:-1], atol=1e-6)
    np.testing.assert_allclose(found, ECG, atol=1e-6)


@pytest.mark.parametrize(("last", "added"), [("1.008,NaN", 1), ("1.108,0.5", 26), ("1.008,1e", 0)])
def test_a_last_row_may_be_missing_or_late(tmp_path, last, added):
    text = "\n".join(["t,II", *lines("{s},{mv}"), last])
    assert len(read(tmp_path / "cut.csv", text)) == len(ECG) + added


@pytest.mark.parametrize("last", ["1", "1" + "\0" * 500, "\0" * 500], ids=len)
def test_a_cut_row_alone_in_the_last_block(tmp_path, monkeypatch, last):
    rows = "\n".join(lines("{s},{mv}"))
    monkeypatch.setattr(text_rows, "BLOCK_CHARACTERS", len(rows))
    assert len(read(tmp_path / "cut.csv", f"t,II\n{rows}\n{last}")) == len(ECG)
