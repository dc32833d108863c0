"""Whatever is done to a memory, what was said of a recording lasts until that one is forgotten."""

import random
from pathlib import Path

import numpy as np
import pytest

import saccade
from saccade.daemon.consolidation import consolidation
from saccade.explain.chronicle import Beats
from saccade.memory import backups
from saccade.memory.graph import Graph, Lesson, Link
from saccade.memory.plan import plan_of
from tests.memory.probes import ask, tamper
from tests.signals import RATE_HZ, beat_times, ecg

TIMES = beat_times(16)
NAMES = "abcde"
STEPS = 40


def signal(name):
    """All share a usual shape, and have single beats of three rare ones, from a common stock."""
    choices = np.random.default_rng(NAMES.index(name))
    width, height = np.full(len(TIMES), 0.011), np.full(len(TIMES), 1.1 + ord(name) / 1000)
    for beat, kind in zip((4, 9, 14), choices.permutation(4), strict=False):
        width[beat], height[beat] = [(0.03, -1.2), (0.035, 1.5), (0.012, -1), (0.02, -2.5)][kind]
    return ecg(TIMES, R=(0, width, height))


SIGNALS = {name: signal(name) for name in NAMES}


class Clinic:
    """Does things to a memory, and remembers what each recording's labels should be."""

    def __init__(self, memory, folder, seed):
        self.memory, self.folder, self.random = memory, folder, random.Random(seed)
        self.expected, self.exports = {}, []

    def stored(self, name):
        return Beats.of(self.memory.recording(name), plan_of(self.memory.snapshot().structure))

    def learn(self, name):
        saccade.learn(SIGNALS[name], RATE_HZ, name=name, memory=self.memory)
        self.expected.setdefault(name, self.stored(name)["label"].tolist())

    def label(self, name):
        self.learn(name)
        beat, label = self.random.choice([4, 9, 14]), f"said {self.random.random():.4f}"
        how = self.random.choice(["beat", "question", "shape"])
        if how == "beat":
            saccade.label_beat(name, at=TIMES[beat], name=label, memory=self.memory)
        elif how == "shape":
            shape = self.stored(name)["indicator"][beat]
            saccade.label({shape: label}, subject=name, memory=self.memory)
        elif len(asked := saccade.review(name, budget=3, memory=self.memory)):
            saccade.label({asked["indicator"].iloc[-1]: label}, memory=self.memory)
        self.expected[name] = self.stored(name)["label"].tolist()

    def consolidate(self, _):
        """The daemon's own mergers are rare among so few shapes, so one more is forced."""
        self.memory.commit(consolidation(self.memory))
        cypher = "MATCH (s:Indicator {role: 'shape', state: $state}) RETURN s.id ORDER BY s.id"
        rare, usual = (ask(self.memory, cypher, state=s) for s in ("provisional", "established"))
        if rare and usual:
            link = Link("MERGED_INTO", *self.random.choice(rare), *self.random.choice(usual))
            revisions = {link.source: {"state": "merged"}}
            self.memory.commit(Lesson(Graph(links=[link]), revisions=revisions))

    def forget(self, name):
        if self.expected.pop(name, None):
            held = [(row["name"], row["ordinal"]) for row in backups.recordings(self.memory.home)]
            self.memory.forget(name)
            left = [(row["name"], row["ordinal"]) for row in backups.recordings(self.memory.home)]
            assert left == [each for each in held if each[0] != name]

    def export(self, _):
        self.memory.export(path := Path(self.folder, f"{len(self.exports)}.saccade"))
        self.exports.append((path, dict(self.expected)))

    def restore(self, _):
        if self.exports:
            path, expected = self.exports.pop()
            self.memory.restore(path, replace=True)
            self.expected = expected

    def verify(self):
        assert self.memory.check() == []
        for name, labels in self.expected.items():
            assert self.stored(name)["label"].tolist() == labels
            walked = saccade.annotate(SIGNALS[name], RATE_HZ, memory=self.memory)
            assert walked.beats["label"].tolist() == labels


@pytest.mark.parametrize("seed", range(4))
def test_what_was_said_survives_and_check_notices_if_it_does_not(tmp_path, seed):
    with saccade.Memory(tmp_path / "memory") as memory:
        memory.create()
        clinic = Clinic(memory, tmp_path, seed)
        weights = {"learn": 3, "label": 6, "consolidate": 4, "forget": 3, "export": 1, "restore": 1}
        for step in clinic.random.choices(list(weights), list(weights.values()), k=STEPS):
            getattr(clinic, step)(clinic.random.choice(NAMES))
            clinic.verify()
        clinic.learn("a")
        saccade.label_beat("a", at=TIMES[0], name="F", memory=memory)
        answers = ask(
            memory, "MATCH (q:Indicator {role: 'question'}) WHERE q.label <> '' RETURN q.id"
        )
        [lost] = clinic.random.choice(sorted(answers))
        tamper(memory, f"MATCH (q:Indicator {{id: '{lost}'}}) DETACH DELETE q")
        [fault] = memory.check()
        assert f"the answer {lost}" in fault
