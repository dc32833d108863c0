import json
import subprocess
import sys

import jsonschema
import numpy as np
import pytest

import saccade
from saccade.case import Case
from saccade.explain import replay
from saccade.explain.prose import Prose, Section
from saccade.sources import Choice
from tests.explain.conftest import RATE_HZ, run, write_csv


def conforming(narrative):
    document = json.loads(narrative.json())
    jsonschema.validate(document, saccade.Narrative.schema())
    assert document["text"] == str(narrative)
    return document


def test_json_follows_the_schema(ectopic, memory, pointed):
    assert conforming(saccade.narrate(memory=memory))["memory"] is None
    saccade.learn(ectopic, RATE_HZ, memory=memory)
    for samples, held in ((ectopic, memory), pointed):
        assert conforming(saccade.narrate(memory=held))["recordings"]
        assert conforming(saccade.narrate(samples, RATE_HZ, memory=held))["learned"]
        beat = conforming(saccade.narrate(samples, RATE_HZ, at=0, memory=held))
    del beat["decisions"][0]["tree"]["parts"][0]["log_odds"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(beat, saccade.Narrative.schema())


def test_what_a_recording_led_the_memory_to_discover_is_told(pointed):
    told = saccade.narrate("signal", memory=pointed[1])
    assert told.data["discovered"]
    assert "It led to the discovery of R" in " ".join(str(told).split())


def test_a_blank_memory_says_so(memory):
    memory.create(blank=True)
    assert "It is blank" in conforming(saccade.narrate(memory=memory))["text"]


def test_without_its_source_only_what_was_kept_is_told(ectopic, memory, tmp_path):
    path = write_csv(tmp_path / "gone.csv", ectopic)
    beats = saccade.learn(path, memory=memory).beats
    greatest = beats.seconds[beats.surprise_bits.idxmax()]
    before = saccade.narrate("gone", at=greatest, memory=memory).data
    path.unlink()
    after = conforming(saccade.narrate("gone", at=greatest, memory=memory))
    assert "decisions" not in after
    for key in ("bits", "shape", "intervals", "label"):
        assert after[key] == before[key]
    assert (
        "Only the surprises that the memory kept" in saccade.narrate("gone", memory=memory).html()
    )
    with pytest.raises(saccade.InputError, match="needs the signal of gone"):
        saccade.narrate("gone", at=beats.seconds[beats.surprise_bits.idxmin()], memory=memory)


def test_an_answer_changes_the_story(ectopic, memory):
    beats = saccade.learn(ectopic, RATE_HZ, memory=memory).beats
    for row in (beats.surprise_bits.idxmax(), beats.surprise_bits.idxmin()):
        at = saccade.label_beat("signal", at=beats.seconds[row], name="odd", memory=memory)
        told = saccade.narrate(ectopic, RATE_HZ, at=at, memory=memory)
        assert "Labelled odd, by the answer given to" in str(told)


def test_a_walk_resumed_from_a_bookmark_is_the_same_walk(mitdb, memory, monkeypatch):
    monkeypatch.setattr(replay, "BLOCKS_A_BOOKMARK", 1)
    samples = np.concatenate([mitdb("119", 1500)] * 3)
    case = Case.of(samples, Choice(RATE_HZ), "", memory)
    straight = {at: case.beat(at)[0] for at in (10, 2097, 2200, 4300)}
    assert len(case.bookmarks) > 2
    for at in (2200, 10, 4300, 2097):
        assert case.beat(at)[0] == straight[at]


@pytest.mark.parametrize(
    ("at", "cause"), [(-1, "lasts 60 s"), (np.nan, "lasts 60 s"), (35, "no beat within")]
)
def test_a_time_without_a_beat_is_refused(ectopic, memory, at, cause):
    samples = ectopic.copy()
    samples[30 * RATE_HZ : 40 * RATE_HZ] = np.nan
    with pytest.raises(saccade.InputError, match=cause):
        saccade.narrate(samples, RATE_HZ, at=at, memory=memory)


def test_names_stay_text_in_markdown_and_in_a_terminal():
    prose = Prose("<b>\x1b[2J\n# x", [Section("h", ["1. [a](http://b) *c* P_on", "- d"])])
    assert "\x1b" not in prose.text() and len(prose.text().splitlines()) == 5
    assert prose.markdown().splitlines() == [
        *(r"# \<b\> \[2J \# x", "", "## h", ""),
        *(r"- 1\. \[a\](http\://b) \*c\* P_on", r"- \- d"),
    ]


def test_text_and_json_import_nothing_that_draws(data):
    program = f"""
import sys, saccade
for at in (None, 3):
    saccade.narrate({str(data / "ludb" / "1")!r}, at=at).json()
print([m for m in sys.modules if m.startswith(("vl_convert", "jinja2", "saccade.explain.pic"))])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_the_command_takes_its_format_from_the_file_name(data, tmp_path):
    run("narrate", data / "ludb" / "1", "--at", 3, "--output", tmp_path / "beat.md")
    assert (tmp_path / "beat.md").read_text().startswith("# 1: beat ")
