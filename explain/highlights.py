"""The few beats of a recording that are worth a look: its shapes, episodes and surprises."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from saccade.explain.account import Account
from saccade.explain.chronicle import Beats
from saccade.explain.event_narrative import cause_of
from saccade.explain.phrases import bits, duration, plural, tally
from saccade.explain.recording_narrative import has_extremes, longest_first
from saccade.explain.summary import ECTOPIC, RATE_INTERVALS

EPISODES_A_KIND = 2
MOST_SHAPES = 5
MOST_LABELS = 6
MOST_SURPRISES = 12
"""With the above, at most about 40 beats, however long the recording."""
OFF_CENTRE_S = 3.0
"""The furthest that a beat lies from the middle of its strip."""


@dataclass(frozen=True)
class Highlight:
    group: str
    seconds: float
    """Of the beat."""
    title: str
    detail: str
    middle: float
    """Of its strip, which shows as much of an episode as it can."""


def highlights_of(account: Account, beats: Beats) -> list[Highlight]:
    def at_beat(group: str, at: float, title: str, detail: str = "", span: float = 0) -> Highlight:
        seconds = float(beats["seconds"][nearest(beats, at)])
        middle = seconds + float(np.clip(span / 2, -OFF_CENTRE_S, OFF_CENTRE_S))
        return Highlight(group, seconds, title, detail, middle)

    def typical(column: str, value: str) -> float:
        rows = np.flatnonzero(beats[column] == value)
        by_anomaly = rows[np.argsort(beats["anomaly"][rows], kind="stable")]
        return float(beats["seconds"][by_anomaly[len(rows) // 2]])

    chosen = []
    for rank, shape in enumerate(account["shapes"][:MOST_SHAPES]):
        at = typical("indicator", shape["indicator"])
        title = f"{'Another' if rank else 'Usual'} shape: {plural(shape['beats'], 'beat')}"
        chosen.append(at_beat("Shapes", at, title, tally(shape["labels"])))
    for label, count in list(label_counts(beats).items())[1:MOST_LABELS]:
        detail = f"one of {count:,}" if count > 1 else "the only one"
        chosen.append(at_beat("Labels", typical("label", label), f"A typical {label}", detail))
    chosen += [at_beat("Episodes", at, title, span=span) for at, span, title in _episodes(account)]
    return chosen + [
        at_beat("Surprises", story["seconds"], bits(story["bits"]), cause_of(story))
        for story in account["surprises"][:MOST_SURPRISES]
    ]


def label_counts(beats: Beats) -> dict[str, int]:
    """The commonest first."""
    return dict(Counter(filter(None, beats["label"].tolist())).most_common())


def nearest(beats: Beats, seconds: float) -> int:
    return int(np.abs(beats["seconds"] - seconds).argmin())


def _episodes(account: Account) -> Iterator[tuple[float, float, str]]:
    """Each with the time of a beat, and the seconds that it reaches from there."""
    summary = account["summary"]

    def longest(kind: str, most: int, label: str | None = None) -> list[tuple[float, float, int]]:
        found = longest_first(summary, kind, label)[:most]
        return [(each["start_seconds"], each["seconds"], each["beats"]) for each in found]

    for start, length, _ in longest("pause", EPISODES_A_KIND):
        yield start + length, -length, f"Pause of {duration(length)}"
    for label in ECTOPIC:
        for start, length, count in longest("run", EPISODES_A_KIND, label):
            yield start, length, f"Run of {count} {label} beats"
        for start, length, _ in longest("bigeminy", 1, label):
            yield start, length, f"{label} bigeminy for {duration(length)}"
        for start, length, _ in longest("couplet", 1, label):
            yield start, length, f"{label} couplet"
    for start, length, _ in longest("irregular", EPISODES_A_KIND):
        yield start, length, f"Irregular for {duration(length)}"
    for start, length, _ in longest("blocked", 1):
        yield start, length, "A P wave that no beat followed"
    for extreme in ("lowest", "highest") * has_extremes(summary):
        seconds, bpm = summary[f"{extreme}_at_seconds"], summary[f"{extreme}_bpm"]
        yield seconds, -RATE_INTERVALS * 60 / bpm, f"{extreme.title()} rate: {bpm:.0f} a minute"
    stretches = sorted(account["unreadable"], key=lambda s: s["start_seconds"] - s["stop_seconds"])
    for each in stretches[:1]:
        start, length = each["start_seconds"], each["stop_seconds"] - each["start_seconds"]
        yield start, length, f"Unreadable ({each['cause']}) for {duration(length)}"
