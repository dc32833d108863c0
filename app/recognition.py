"""Telling which learned recordings a signal is: the same, with other leads, or since grown."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import isclose

from saccade.agent.answers import Answer, answers_for, as_learned
from saccade.errors import InputError
from saccade.explain.chronicle import recording_id
from saccade.ingest import Scene
from saccade.memory.graph import Recording
from saccade.memory.plan import Plan

RATE_DRIFT = 0.01
"""The rates fitted to a time column's beginning and to all of it differ by less."""


@dataclass(frozen=True)
class Recognised:
    """What the memory knows of a signal."""

    exact: Recording | None = None
    """The learned recording of exactly its content."""
    same: Sequence[Recording] = ()
    """The learned recordings that share a lead with it. The exact one comes first."""
    beginnings: Sequence[Recording] = ()
    """Those of them that have its very leads, and that its file has since outgrown."""
    other_leads: Sequence[Recording] = ()
    """Learned from other leads of its file alone. These may be another person's."""
    overwritten: Sequence[Recording] = ()
    """Learned from its path, when that held another signal."""

    @property
    def subject(self) -> str:
        """Whose it is, preferring a subject that someone has named; empty if it is new."""
        named = (each for each in self.same if each.has_named_subject)
        return next(named, self.same[0]).subject if self.same else ""

    @property
    def relatives(self) -> list[Recording]:
        """The recordings of the same signal that have other leads, or only its beginning."""
        return [each for each in self.same if each is not self.exact]

    def moving_to(self, subject: str) -> list[Recording]:
        """The relatives that go with it to a subject that the user names."""
        return [each for each in self.relatives if subject not in ("", each.subject)]

    def answers(self, plan: Plan, subject: str = "") -> list[Answer]:
        """Those given on it, and those that spread from its subject or from the one named."""
        answers = answers_for(plan, subject or self.subject, {each.id for each in self.same})
        return as_learned(answers, self.exact) if self.exact else answers


def recognise(scene: Scene, known: Iterable[Recording]) -> Recognised:
    """Compare a signal with learned recordings, by content. With none, it is not even read."""
    views, own_leads = Views(scene), {lead.name for lead in scene.leads}
    same: list[Recording] = []
    beginnings: list[Recording] = []
    other_leads: list[Recording] = []
    exact, overwritten = None, []
    for recording in {each.id: each for each in known}.values():
        if not views.may_hold(recording):
            continue
        leads = set(lead_names(recording))
        if recording.id == recording_id(scene):
            same.insert(0, exact := recording)
        elif views.of(recording):
            (same if leads & own_leads else other_leads).append(recording)
            if leads == own_leads:
                beginnings.append(recording)
        elif recording.source == scene.source:
            overwritten.append(recording)
    return Recognised(exact, same, beginnings, other_leads, overwritten)


@dataclass(frozen=True)
class Views:
    """A signal as recordings may have been learned from it. Each choice of leads is hashed once."""

    scene: Scene
    _views: dict[tuple[str, ...], Scene | None] = field(default_factory=dict)

    def may_hold(self, recording: Recording) -> bool:
        """Whether the recording has the signal's length or its path. This reads no sample."""
        same_length = isclose(recording.seconds, self.scene.seconds, rel_tol=1e-6)
        return same_length or self._is_from(recording)

    def of(self, recording: Recording) -> Scene | None:
        """The leads and the stretch that are this recording, if the signal holds it."""
        whole = self._with_leads(lead_names(recording))
        if whole is None or recording_id(whole) == recording.id:
            return whole
        part = self._beginning(whole, recording) if self._is_from(recording) else None
        if part is None:
            return None
        if checksums := recording.details.get("checksums"):
            return part if whole.begins_with(checksums) else None
        return part if recording_id(part) == recording.id else None

    def _is_from(self, recording: Recording) -> bool:
        return recording.source == self.scene.source

    def _with_leads(self, names: tuple[str, ...]) -> Scene | None:
        if names == tuple(lead.name for lead in self.scene.leads):
            return self.scene
        if names not in self._views:
            self._views[names] = None
            with suppress(InputError):  # it has no such lead
                self._views[names] = self.scene.with_leads and self.scene.with_leads(names)
        return self._views[names]

    def _beginning(self, whole: Scene, recording: Recording) -> Scene | None:
        leads = []
        for lead, then in zip(whole.leads, recording.details["leads"], strict=False):
            rate_hz, samples = then["rate_hz"], round(recording.seconds * then["rate_hz"])
            if not isclose(rate_hz, lead.rate_hz, rel_tol=RATE_DRIFT):
                return None
            leads.append(replace(lead, rate_hz=rate_hz, samples=min(samples, lead.samples)))
        return whole.beginning(leads)


def lead_names(recording: Recording) -> tuple[str, ...]:
    return tuple(lead["name"] for lead in recording.details["leads"])
