"""`narrate`: the story of a recording, of one beat, or of the memory."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from importlib.resources import files
from types import ModuleType
from typing import Any

from saccade.case import Case
from saccade.errors import InputError
from saccade.explain import web
from saccade.explain.beat_narrative import beat_prose
from saccade.explain.holdings import holdings_of
from saccade.explain.memory_narrative import memory_prose
from saccade.explain.prose import Prose
from saccade.explain.recording_narrative import recording_prose
from saccade.images.sources import concerns_images
from saccade.sources import Choice, Leads, Signal, Where, opened


@dataclass(frozen=True)
class Narrative:
    """`data` holds every number in the sentences. Printing it gives the text."""

    data: dict[str, Any] = field(repr=False)
    prose: Prose
    report: Callable[[], str] | None = field(default=None, repr=False, compare=False)
    """Makes the HTML with its pictures, which is work that the other forms need not wait for."""

    def __str__(self) -> str:
        return self.text()

    def text(self) -> str:
        return self.prose.text()

    def markdown(self) -> str:
        return self.prose.markdown()

    def json(self) -> str:
        """Follows `Narrative.schema()`."""
        document = self.data | {"text": self.text()}
        return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)

    def html(self) -> str:
        """One file that needs no network."""
        web.start_bundling()
        return self.report() if self.report else web.document("prose.html", prose=self.prose)

    @staticmethod
    def schema() -> dict[str, Any]:
        """The JSON Schema of `json()`."""
        return dict(json.loads((files("saccade.explain") / "narrative.schema.json").read_bytes()))

    def _repr_markdown_(self) -> str:
        return self.markdown()


def narrate(
    signal: Signal | None = None,
    fs: float | None = None,
    *,
    at: float | None = None,
    leads: Leads = (),
    subject: str = "",
    name: str = "signal",
    unit: str | None = None,
    memory: Where = None,
) -> Narrative:
    """Tell a recording's story; with `at` (seconds) the nearest beat's; with nothing, the memory's.

    `signal` may be the name of a learned recording. What the memory kept of a learned recording,
    its beat table and its surprises, is told as it happened; anything else is walked afresh.

        story = saccade.narrate("mitdb/119")
        Path("119.html").write_text(story.html(), encoding="utf-8")
    """
    if signal is None and at is not None:
        raise InputError("--at picks a beat of a recording: name the recording")
    with opened(memory) as held:
        if concerns_images(signal, held):
            from saccade.images import looking

            return looking.narrate(signal, at, held)
        if signal is None:
            holdings = holdings_of(held)
            data, prose = holdings.data, memory_prose(holdings.data)
            return Narrative(
                {"kind": "memory"} | data, prose, lambda: _reporting().memory_report(holdings)
            )
        case = Case.of(signal, Choice(fs, leads, name, unit), subject, held)
    if at is None:
        data, prose = case.account, recording_prose(case.account)
        return Narrative(
            {"kind": "recording"} | data, prose, lambda: _reporting().recording_report(case)
        )
    story = case.beat(at)[0]
    data, prose = {"kind": "beat", "record": case.name} | story, beat_prose(case.name, story)
    return Narrative(data, prose, lambda: _reporting().beat_report(case, at))


def _reporting() -> ModuleType:
    """Only HTML needs the pictures, so the other forms never import them."""
    return import_module("saccade.reporting")
