import json

import numpy as np
import pandas as pd
import pytest
from websockets.exceptions import InvalidStatus

import saccade
from saccade.daemon.live_walk import LiveWalk
from saccade.explain.tables import Source
from saccade.ingest import Lead
from saccade.memory.memory import Memory
from tests.daemon.served import RATE_HZ, excerpt, samples_of, until


def opened(daemon, **options):
    return daemon.post("/streams", **{"fs": RATE_HZ, "unit": "mV", "learn": False} | options)["id"]


def ended(daemon, stream):
    return daemon.http.delete(f"/streams/{stream}").raise_for_status().json()


def told(samples, size):
    with Memory() as memory:
        walk = LiveWalk(Source("live", [Lead("II", RATE_HZ, 2**53, True)]), memory.snapshot(), "")
    parts = [samples[at : at + size, None] for at in range(0, len(samples), size)]
    news = [*map(walk.feed, parts), walk.end()]
    return [pd.DataFrame(row for each in news for row in vars(each)[n]) for n in vars(news[0])]


def test_a_stream_gives_the_beats_and_labels_of_the_file_within_two_seconds(daemon, data):
    samples, answers = excerpt(data / "mitdb/119", 302, 120), []
    with daemon.socket(opened(daemon)) as socket:
        for message in [*(part.tobytes() for part in np.split(samples, 480)), "end"]:
            socket.send(message)
            answers.append(json.loads(socket.recv()))
    live = pd.DataFrame(
        beat | {"delay_s": answer["samples"] / RATE_HZ - beat["seconds"]}
        for answer in answers
        for beat in answer["beats"]
    )
    whole = saccade.annotate(samples, RATE_HZ, unit="mV").beats
    assert live["beat"].tolist() == whole["beat"].tolist()
    assert (live["seconds"] - whole["seconds"]).abs().max() < 0.05
    assert live["delay_s"].max() <= 2
    assert (whole["label"] == "V").sum() > 10
    assert (live["label"] == whole["label"]).mean() > 0.97
    assert live["indicator"].nunique() <= whole["indicator"].nunique() + 1
    assert not any(answer["unreadable"] for answer in answers)


def test_the_answers_do_not_depend_on_how_the_samples_arrive(data):
    samples = excerpt(data / "mitdb/208", 60, 30)[:-7]
    for whole, parts in zip(told(samples, len(samples)), told(samples, 37), strict=True):
        pd.testing.assert_frame_equal(whole, parts)


def test_the_first_ectopic_beat_is_a_surprise(data):
    beats, surprises, _ = told(excerpt(data / "mitdb/100", 1480, 60), RATE_HZ)
    [ectopic] = beats.loc[beats["label"] == "V", "beat"]
    assert surprises.set_index("beat")["spawned"][ectopic]
    assert len(surprises) < 6


def test_a_gap_is_told_and_no_interval_spans_it(data):
    samples = excerpt(data / "mitdb/101", 60, 50).copy()
    samples[10 * RATE_HZ : 40 * RATE_HZ] = np.nan
    beats, _, unreadable = told(samples, RATE_HZ)
    gaps = unreadable[unreadable["cause"] == "gap"]
    assert (gaps["stop_seconds"] - gaps["start_seconds"]).sum() == pytest.approx(30, abs=0.1)
    assert not beats["seconds"].between(10.1, 39.9).any()
    assert beats["rr_ms"].max() < 1500
    assert (beats["seconds"] > 40).sum() >= 9


def test_a_stream_is_learned_exactly_as_its_samples_would_be(daemon, data):
    samples = samples_of(data / "mitdb/106")[: 20 * RATE_HZ]
    stream = opened(daemon, leads=["MLII", "V1"], name="bed 4", learn=True)
    daemon.send(stream, samples[:1000]).raise_for_status()
    rest = samples[1000:].ravel().tolist()
    daemon.http.post(f"/streams/{stream}/samples", json=rest).raise_for_status()
    job = daemon.done(ended(daemon, stream)["job"])
    assert (job["name"], job["state"]) == ("bed 4", "learned")
    saccade.learn(samples, RATE_HZ, unit="mV", memory=daemon.home)
    assert daemon.names() == ["bed 4"]


def test_a_label_reaches_a_stream_that_is_open(daemon, data):
    samples = excerpt(data / "mitdb/112", 0, 40)
    key = daemon.learn("grace", samples, subject="grace")["recording"]
    question = daemon.post(f"/recordings/{key}/review", budget=1)[0]
    stream = opened(daemon, subject="grace")
    assert {beat["label"] for beat in daemon.send(stream, samples).json()["beats"]} == {"N"}
    daemon.post("/labels", answers={question["indicator"]: "Q"})
    until(lambda: "Q" in {beat["label"] for beat in daemon.send(stream, samples).json()["beats"]})
    ended(daemon, stream)


def test_a_refused_message_leaves_the_stream_as_it_was(daemon):
    stream = opened(daemon, leads=["I", "II"])
    there = f"/streams/{stream}/samples"
    assert daemon.send(stream, np.ones(20), at=0).json()["samples"] == 10
    refused = [
        daemon.send(stream, np.ones(20), at=0),
        daemon.send(stream, np.ones(2 * 61 * RATE_HZ)),
        daemon.http.post(there, content=b"1,2", headers={"Content-Type": "text/csv"}),
        daemon.send(stream, np.ones(3)),
        daemon.send(stream, []),
        daemon.http.post(there, json=["a", "b"]),
    ]
    assert [answer.status_code for answer in refused] == [409, 413, 415, 422, 422, 422]
    with daemon.socket(stream) as socket:
        socket.send(b"abc")
        assert "32-bit floats" in json.loads(socket.recv())["detail"]
        socket.send("[null, 1e300]")
        assert json.loads(socket.recv())["samples"] == 11
    assert ended(daemon, stream)["samples"] == 11
    assert daemon.send(stream, np.ones(2)).status_code == 404


def test_streams_are_limited_and_sockets_are_guarded(daemon):
    streams = [opened(daemon) for _ in range(3)]
    full = daemon.http.post("/streams", json={"fs": RATE_HZ})
    assert (full.status_code, "Retry-After" in full.headers) == (429, True)
    for stream, headers, status in [
        (streams[0], {}, 401),
        (streams[0], daemon.headers | {"Origin": "http://example.test"}, 403),
        ("none", daemon.headers, 404),
    ]:
        with pytest.raises(InvalidStatus, match=str(status)):
            daemon.socket(stream, headers)
    assert [ended(daemon, stream)["beats"] for stream in streams] == [[], [], []]


def test_a_stream_is_learned_whatever_its_leads_are_called_and_however_it_begins(daemon, fresh):
    for leads, missing_s in [(["V", "S", "t", "NA", "ECG_mV"], 0), (["t"], 0), (["ECG"], 300)]:
        stream = daemon.post("/streams", fs=RATE_HZ, leads=leads, unit="mV")["id"]
        for _ in range(missing_s // 60):
            daemon.send(stream, np.full(60 * RATE_HZ, np.nan)).raise_for_status()
        daemon.send(stream, np.repeat(fresh(), len(leads))).raise_for_status()
        job = daemon.done(daemon.http.delete(f"/streams/{stream}").json()["job"])
        assert job["state"] == "learned", job["cause"]
        learned = daemon.get(f"/recordings/{job['recording']}")
        assert [lead["name"] for lead in learned["leads"]] == leads
        told = daemon.get(f"/recordings/{job['recording']}/narrative", at=missing_s + 10)
        assert "attention" in told  # for which its signal was read back
