"""Answers spread by shape and timing, within one subject."""

import numpy as np
import pytest

import saccade
from benchmarks.common import scratch_memory
from tests.signals import RATE_HZ, beat_times, ecg


def recording(seconds):
    """Every seventh beat has a shape of its own, and every seventh comes early."""
    times = beat_times(seconds, 65)
    kind = np.array(["N", "N", "odd", "N", "N", "early", "N"])[np.arange(len(times)) % 7]
    times[kind == "early"] -= 0.28
    odd = kind == "odd"
    return ecg(times, R=(0, np.where(odd, 0.025, 0.011), np.where(odd, -1.2, 1.1))), times, kind


@pytest.fixture
def memory():
    with scratch_memory() as memory:
        yield memory


def answer_all(memory, names):
    signal, times, kind = recording(200)
    saccade.learn(signal, RATE_HZ, subject="anna", memory=memory)
    asked = saccade.review(signal, RATE_HZ, budget=6, memory=memory)
    kinds = kind[np.abs(times - asked["seconds"].to_numpy()[:, None]).argmin(axis=1)]
    answers = dict(zip(asked["indicator"], map(names.get, kinds), strict=True))
    saccade.label(answers, memory=memory)
    return asked


def labels(memory, seconds, subject):
    signal, _, kind = recording(seconds)
    beats = saccade.annotate(signal, RATE_HZ, subject=subject, memory=memory).beats
    return {name: set(beats["label"][kind == name]) for name in ("N", "odd", "early")}


def test_answers_reach_the_subjects_next_recording_and_no_one_else(memory):
    untaught = labels(memory, 120, "bert")
    asked = answer_all(memory, {"N": "N", "odd": "paced", "early": "junctional"})
    assert asked["count"].sum() == len(recording(200)[1])
    assert labels(memory, 120, "anna") == {"N": {"N"}, "odd": {"paced"}, "early": {"junctional"}}
    assert labels(memory, 120, "bert") == untaught


def test_a_wrong_answer_can_be_changed(memory):
    asked = answer_all(memory, {"N": "V", "odd": "V", "early": "V"})
    assert labels(memory, 200, "anna")["N"] == {"V"}
    saccade.label(dict.fromkeys(asked["indicator"], "n"), memory=memory)
    assert labels(memory, 200, "anna") == {"N": {"N"}, "odd": {"N"}, "early": {"N"}}


def test_one_beat_can_be_overridden(memory):
    signal, times, _ = recording(60)
    before = saccade.learn(signal, RATE_HZ, memory=memory).beats["label"]
    saccade.label_beat(signal, RATE_HZ, at=times[7] + 0.1, name="Q", memory=memory)
    after = saccade.annotate(signal, RATE_HZ, memory=memory).beats["label"]
    assert after[after != before].to_dict() == {7: "Q"}


def test_review_needs_a_learned_recording(memory):
    with pytest.raises(saccade.InputError, match="has not been learned"):
        saccade.review(recording(30)[0], RATE_HZ, memory=memory)


def test_with_nothing_left_to_ask_the_table_is_empty_but_has_its_columns(memory):
    signal = ecg(beat_times(5))
    saccade.learn(signal, RATE_HZ, memory=memory)
    asked = saccade.review(signal, RATE_HZ, budget=99, memory=memory)
    saccade.label(dict.fromkeys(asked["indicator"], "N"), memory=memory)
    assert saccade.review(signal, RATE_HZ, memory=memory)["indicator"].tolist() == []
