import asyncio
import threading
from datetime import datetime

import numpy as np
import pytest
import wfdb
from aiohttp import web

from saccade.errors import InputError
from saccade.ingest import open_scene
from saccade.ingest.source import CHUNK_SAMPLES
from tests.ingest.reading import names, refusal, values, wave


def write(folder, name, signals, *, unit="mV", gain=1000, record_line=None):
    counts = np.round(np.column_stack(list(signals.values())) * 1000).astype("<i2")
    counts.tofile(folder / f"{name}.dat")
    lines = [record_line or f"{name} {len(signals)} 250 {len(counts)}"]
    lines += [f"{name}.dat 16 {gain}/{unit} 16 0 0 0 0 {lead}" for lead in signals]
    (folder / f"{name}.hea").write_text("\n".join(lines) + "\n")
    return folder / name


@pytest.mark.parametrize(
    ("record", "leads", "rate_hz", "samples"),
    [
        ("041s", "III I V", 500, 8000),
        ("a103l", "II V", 250, 82500),
        ("mixedsignals", "II III V", 249.89, 57600),
        ("s0010_re", "i ii iii avr avl avf v1 v2 v3 v4 v5 v6 vx vy vz", 1000, 38400),
    ],
)
def test_real_records_agree_with_wfdb(data, record, leads, rate_hz, samples):
    path = data / "formats" / record
    scene = open_scene(path)
    assert names(scene) == leads.split()
    assert {(x.rate_hz, x.samples, x.calibrated) for x in scene.leads} == {(rate_hz, samples, True)}
    whole = wfdb.read_record(path, layout="expanded", channel_names=leads.split())
    np.testing.assert_allclose(values(scene), whole.signals.values, atol=1e-6)


def test_any_channel_can_be_chosen_and_keeps_its_own_rate(data):
    scene = open_scene(data / "formats/041s", leads=["abp", "1", 1])
    assert [(x.name, x.rate_hz, x.calibrated) for x in scene.leads] == [
        ("ABP", 125, False),
        ("I", 500, True),
    ]
    assert 40 < values(scene)[0].mean() < 140
    assert scene.start == datetime(1994, 10, 26, 8, 26, 4)


def test_a_long_record_comes_in_bounded_chunks(tmp_path):
    signal = wave(2 * CHUNK_SAMPLES + 7)
    scene = open_scene(write(tmp_path, "long", {"II": signal}))
    assert max(len(chunk[0]) for chunk in scene.chunks()) == CHUNK_SAMPLES
    np.testing.assert_allclose(values(scene)[0], signal, atol=1e-6)


def test_a_short_record_is_read_once(tmp_path):
    scene = open_scene(write(tmp_path, "r", {"II": wave(100)}))
    next(scene.chunks())[0][:] = 0
    (tmp_path / "r.dat").unlink()
    np.testing.assert_allclose(values(scene)[0], wave(100), atol=1e-6)


@pytest.mark.parametrize("suffix", ["", ".hea", ".dat"])
def test_a_record_opens_by_any_of_its_files(tmp_path, suffix):
    folder = tmp_path / "Études [1] v1.2"
    folder.mkdir()
    write(folder, "r", {"II": wave(100)})
    scene = open_scene(folder / f"r{suffix}")
    assert (scene.name, scene.source, len(values(scene)[0])) == ("r", str(folder / "r.hea"), 100)


def test_segments_may_differ_in_leads_and_units(tmp_path):
    first, second = wave(100), wave(50, 1)
    write(tmp_path, "a", {"II": first, "V": -first})
    write(tmp_path, "b", {"V": second}, unit="uV", gain=1)
    (tmp_path / "layout.hea").write_text(
        "layout 2 250 0\n~ 0 1/mV 16 0 0 0 0 II\n~ 0 1/mV 16 0 0 0 0 V\n"
    )
    (tmp_path / "all.hea").write_text("all/4 2 250 180 07:30:00\nlayout 0\na 100\n~ 30\nb 50\n")
    scene = open_scene(tmp_path / "all")
    expected = [np.r_[first, [np.nan] * 80], np.r_[-first, [np.nan] * 30, second]]
    np.testing.assert_allclose(values(scene), expected, atol=1e-6)
    assert scene.start == datetime(1900, 1, 1, 7, 30)

    (tmp_path / "a.dat").write_bytes(b"\0" * 40)
    assert "promises 100 samples, the signal file of a holds 10" in refusal(tmp_path / "all")


def test_a_header_may_leave_out_length_rate_and_gain(tmp_path):
    path = write(tmp_path, "r", {"II": wave(123)}, record_line="r 1 250")
    assert open_scene(path).leads[0].samples == 123
    write(tmp_path, "r", {"II": wave(123)}, gain=0, record_line="r 1")
    assert "--fs" in refusal(path)
    lead = open_scene(path, rate_hz=500).leads[0]
    assert (lead.rate_hz, lead.calibrated) == (500, False)


@pytest.mark.parametrize(
    ("record_line", "cause"),
    [
        ("r 1 250 999999999999", "promises 999,999,999,999 samples"),
        ("r 1 250 101", "holds 100"),
        ("r 1 9000000 100", "outside the limits"),
        ("Jane Roe, born 1950", "no valid WFDB header"),
    ],
)
def test_a_bad_header_is_refused_at_open(tmp_path, record_line, cause):
    path = write(tmp_path, "r", {"II": wave(100)}, record_line=record_line)
    with pytest.raises(InputError, match=cause) as caught:
        open_scene(path)
    assert "Roe" not in str(caught.value)


def test_a_truncated_compressed_record_is_refused_at_open(data, tmp_path):
    for file in (data / "formats").glob("mixedsignals*"):
        (tmp_path / file.name).write_bytes(file.read_bytes()[:30_000])
    with pytest.raises(InputError, match="truncated"):
        open_scene(tmp_path / "mixedsignals")


def test_a_missing_file_is_named(tmp_path):
    path = write(tmp_path, "r", {"II": wave(100)})
    scene = open_scene(path)
    (tmp_path / "r.dat").unlink()
    assert "r.dat is missing" in refusal(path)
    with pytest.raises(InputError, match=r"r\.dat"):
        values(scene)
    (tmp_path / "r.hea").unlink()
    assert "no such file" in refusal(path)


def test_a_contradicting_rate_is_refused(tmp_path):
    path = write(tmp_path, "r", {"II": wave(100)})
    assert "250 Hz, but --fs says 360" in refusal(path, rate_hz=360)
    assert open_scene(path, rate_hz=250).leads[0].rate_hz == 250


@pytest.fixture
def server(tmp_path):
    """The address of `tmp_path` on a loopback server, which also stands in for PhysioNet."""
    application = web.Application()
    application.router.add_static("/", tmp_path)
    runner, loop = web.AppRunner(application), asyncio.new_event_loop()
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    address = f"http://127.0.0.1:{runner.addresses[0][1]}"
    wfdb.set_db_index_url(address)
    yield address
    wfdb.set_db_index_url()
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def test_records_are_read_at_an_address(tmp_path, server):
    folder = tmp_path / "db/1.0.0"
    folder.mkdir(parents=True)
    local = open_scene(write(folder, "r", {"II": wave(5000)}))
    for address in (f"{server}/db/1.0.0/r", f"{server}/db/1.0.0/r.hea", "physionet://db/1.0.0/r"):
        scene = open_scene(address)
        assert (scene.name, scene.digest) == ("r", local.digest)
    assert "cannot be fetched" in refusal(f"{server}/db/1.0.0/absent")
    assert "version" in refusal("physionet://db/r")
    assert "download the file" in refusal(f"{server}/night.edf")
