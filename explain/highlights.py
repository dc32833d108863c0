"""The few beats of a recording that are worth a look: its episodes, shapes and surprises."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from saccade.explain.account import Account
from saccade.explain.beat_narrative import cause_of
from saccade.explain.chronicle import Beats
from saccade.explain.phrases import bits, duration
from saccade.explain.recording_narrative import longest_first
from saccade.explain.summary import ECTOPIC

EPISODES_A_KIND = 2
MOST_SHAPES = 5
MOST_SURPRISES = 12
"""With the above, at most about 40 beats, however long the recording."""


@dataclass(frozen=True)
class Highlight:
    group: str
    seconds: float
    """Of the beat."""
    title: str
    detail: str = ""


def highlights_of(account: Account, beats: Beats) -> list[Highlight]:
    def at_beat(group: str, seconds: float, title: str, detail: str = "") -> Highlight:
        return Highlight(group, float(beats["seconds"][nearest(beats, seconds)]), title, detail)

    chosen = [
        at_beat("Surprises", story["seconds"], bits(story["bits"]), cause_of(story))
        for story in account["surprises"][:MOST_SURPRISES]
    ]
    shapes = []
    for rank, shape in enumerate(account["shapes"][:MOST_SHAPES]):
        rows = np.flatnonzero(beats["indicator"] == shape["indicator"])
        typical = rows[np.argsort(beats["anomaly"][rows], kind="stable")[len(rows) // 2]]
        title = f"A typical {beats['label'][typical]} of another shape" if rank else "A usual beat"
        shapes.append(at_beat("Shapes", beats["seconds"][typical], title, shape["indicator"]))
    return [*shapes, *(at_beat("Episodes", *each) for each in _episodes(account)), *chosen]


def nearest(beats: Beats, seconds: float) -> int:
    return int(np.abs(beats["seconds"] - seconds).argmin())


def _episodes(account: Account) -> Iterator[tuple[float, str]]:
    summary = account["summary"]
    for each in longest_first(summary, "pause")[:EPISODES_A_KIND]:
        yield each["start_seconds"] + each["seconds"], f"Pause of {duration(each['seconds'])}"
    for label in ECTOPIC:
        for each in longest_first(summary, "run", label)[:EPISODES_A_KIND]:
            yield each["start_seconds"], f"Run of {each['beats']} {label} beats"
        for each in longest_first(summary, "bigeminy", label)[:1]:
            yield each["start_seconds"], f"{label} bigeminy for {duration(each['seconds'])}"
        for each in longest_first(summary, "couplet", label)[-1:]:
            yield each["start_seconds"], f"{label} couplet"
    for each in longest_first(summary, "irregular")[:EPISODES_A_KIND]:
        yield each["start_seconds"], f"Irregular for {duration(each['seconds'])}"
    for each in longest_first(summary, "blocked")[:1]:
        yield each["start_seconds"], "A P wave that no beat followed"
    for extreme in ("lowest", "highest"):
        if (seconds := summary[f"{extreme}_at_seconds"]) is not None:
            yield seconds, f"The {extreme} rate, {summary[f'{extreme}_bpm']:.0f} a minute"
    stretches = sorted(account["unreadable"], key=lambda s: s["start_seconds"] - s["stop_seconds"])
    for each in stretches[:1]:
        length = duration(each["stop_seconds"] - each["start_seconds"])
        yield each["start_seconds"], f"Unreadable ({each['cause']}) for {length}"
