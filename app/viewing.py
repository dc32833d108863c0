"""The pictures of a case: of one beat, of a stretch, and of its shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from saccade.agent.arrays import Floats
from saccade.agent.story import Story
from saccade.case import SAME_S, Case
from saccade.explain.beat_narrative import beat_prose
from saccade.explain.excerpts import Excerpt, Span, excerpts_of
from saccade.explain.exhibits import Exhibit
from saccade.explain.opened import Opened
from saccade.explain.phrases import INTERVAL_NAMES, plural, tally
from saccade.explain.pictures.attention import attention_map
from saccade.explain.pictures.gallery import shapes_picture
from saccade.explain.pictures.picture import Picture
from saccade.explain.pictures.scan_path import scan_path
from saccade.explain.pictures.strip import reconstruction, strip
from saccade.explain.pictures.tree import parse_trees
from saccade.explain.prose import Prose
from saccade.explain.reconstruction import prototypes_of, rebuild, shape_of
from saccade.explain.recording_narrative import shape_sentence, timekeeper

STRIP_TICKS = 2500
"""Ten seconds of ECG, the length of a printed strip."""
BEAT_TICKS = (-135, 165)
"""Around the root: from before the earliest P wave to after the latest T wave."""
STRIP_LEADS = 2
MOST_SHAPES = 12
EXAMPLES = 30


def span_around(case: Case, at: float, seconds: float | None = None) -> Span:
    """A strip's span, moved to lie within the recording."""
    length = min(seconds or STRIP_TICKS / case.plan.rate_hz, case.seconds)
    start = min(max(at - length / 2, 0), case.seconds - length)
    return start, start + length


def strip_of(
    case: Case, excerpts: Sequence[Excerpt], span: Span, lead: str, marked: float | None
) -> Picture:
    """The lead of that name first."""
    shown = sorted(excerpts, key=lambda each: each.lead.name != lead)[:STRIP_LEADS]
    return strip(shown, span, case.beats, case.kept.recording.details["unreadable"], marked)


def rows_within(case: Case, span: Span, marked: float) -> list[dict[str, Any]]:
    """Of the beats table."""
    beats = case.beats
    return [
        {name: beats[name][row] for name in ("seconds", "label", "indicator", "surprise_bits")}
        | {"beat": row, "own": abs(beats["seconds"][row] - marked) < SAME_S}
        | {"intervals": [beats[name][row] for name in INTERVAL_NAMES]}
        for row in range(*np.searchsorted(beats["seconds"], span))
    ]


def reconstruction_of(case: Case, excerpts: Sequence[Excerpt], span: Span) -> Picture:
    """In the lead where most of the span's beats were matched. The excerpts may reach further."""
    beats = case.replay.beats((span[0] - 1, span[1] + 1))
    lead = int(np.bincount([beat.lead for beat in beats], minlength=1).argmax())
    placed = [each for beat in beats for each in prototypes_of(beat, lead)]
    return reconstruction(rebuild(excerpts[lead], placed).within(span), span)


@dataclass(frozen=True, eq=False)
class BeatView:
    """Without the signal there is no walk and no excerpt, and only the story can be drawn."""

    case: Case
    story: Story
    beat: Opened | None
    span: Span
    excerpts: Sequence[Excerpt]

    @classmethod
    def at(cls, case: Case, at: float, middle: float | None = None) -> "BeatView":
        story, beat = case.beat(at)
        span = span_around(case, story["seconds"] if middle is None else middle)
        return cls(case, story, beat, span, excerpts_of(case.scene, [span])[0] if beat else [])

    @property
    def prose(self) -> Prose:
        return beat_prose(self.case.name, self.story)

    @cached_property
    def _close(self) -> Span:
        rate_hz, root = self.case.plan.rate_hz, self.story["seconds"]
        times = [each["seconds"] for each in self.story["fixations"] if each["present"]]
        before, after = (root + ticks / rate_hz for ticks in BEAT_TICKS)
        margin = (after - before) / 20
        return min(before, min(times) - margin), max(after, max(times) + 2 * margin)

    def strip(self) -> Picture:
        where = self.story["lead"], self.story["seconds"]
        return strip_of(self.case, self.excerpts, self.span, *where)

    def scan_path(self) -> Picture:
        if self.beat is None:
            return scan_path(self.story, self._close)
        excerpt = self.excerpts[self.beat.lead].within(self._close)
        rebuilt = rebuild(excerpt, list(prototypes_of(self.beat, self.beat.lead)))
        shape = self.story["shape"]
        rejected = shape["expected"] != shape["found"] or shape["match"] == "unclear"
        return scan_path(
            self.story, self._close, rebuilt, shape_of(self.beat, True) if rejected else None
        )

    def attention(self) -> Picture:
        assert self.beat is not None
        excerpt = self.excerpts[self.beat.lead].within(self._close)
        return attention_map(self.story, excerpt, self._close)

    def parse_tree(self) -> Picture:
        return parse_trees(self.story)

    def reconstruction(self) -> Picture:
        half = (self.span[1] - self.span[0]) / 2
        start = min(max(self.story["seconds"] - half / 2, self.span[0]), self.span[1] - half)
        return reconstruction_of(self.case, self.excerpts, (start, start + half))

    def table(self) -> list[dict[str, Any]]:
        return rows_within(self.case, self.span, self.story["seconds"])


def example_times(case: Case) -> list[tuple[float, str]]:
    """Beats of each of the commonest shapes, spread over the recording, in time order."""
    times = []
    for shape in [] if case.missing else case.account["shapes"][:MOST_SHAPES]:
        seconds = case.beats["seconds"][case.beats["indicator"] == shape["indicator"]]
        spread = np.linspace(0, len(seconds) - 1, min(len(seconds), EXAMPLES)).round().astype(int)
        times += [(float(at), shape["indicator"]) for at in seconds[spread]]
    return sorted(times)


def outlines_at(case: Case, at: float) -> list[Floats]:
    return [beat.outline for beat in case.replay.beats((at - SAME_S, at + SAME_S))]


def shapes_exhibit(case: Case, examples: dict[str, list[Floats]] | None = None) -> Exhibit:
    """The recording's own shapes. `examples` are walked for, unless they are given."""
    if examples is None:
        examples = {}
        for at, key in example_times(case):
            examples.setdefault(key, []).extend(outlines_at(case, at))
    # A shape that has since been merged fired under an id that the beats table does not have.
    told = {each["indicator"]: each for each in case.account["shapes"]}
    firings = sorted((f for f in case.kept.firings if len(f.vector)), key=lambda f: -f.count)
    shapes, notes, when = [], [], timekeeper(case.account)
    for firing in firings[:MOST_SHAPES]:
        key, labels = firing.indicator, ""
        if key in told:
            labels = tally(told[key]["labels"])
            notes.append(f"{key}: {shape_sentence(told[key], when)}")
        caption = f"{key}: {labels or plural(firing.count, 'beat')}"
        shapes.append((caption, firing.vector, np.array(examples.get(key, []))))
    return Exhibit("Whole", "shapes", shapes_picture(case.plan, shapes), notes)
