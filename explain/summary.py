"""The summary of a recording that a Holter analyst needs."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from saccade.agent.arrays import Doubles, Flags, Ints, runs_of
from saccade.explain.chronicle import Beats
from saccade.memory.graph import Recording

Summary = dict[str, Any]
RATE_INTERVALS = 8
"""The lowest and highest rates are means over this many intervals running."""
PAUSE_S = 2.0
SHORTEST_RUN = 3
BIGEMINY_BEATS = 3
"""Bigeminy is at least this many ectopic beats, with one other beat between each two."""
ECTOPIC = ("V", "S")
USUAL = "N"
TIME_ONLY_YEAR = 1900
"""Readers give this year to a start time that has no date."""

_REAL, _WHOLE = pa.float64(), pa.int64()
_ECTOPY = {"beats": _WHOLE, "percent": _REAL, "couplets": _WHOLE, "runs": _WHOLE}
_ECTOPY |= {"longest_run_beats": _WHOLE, "bigeminy_episodes": _WHOLE}
SUMMARY = pa.schema(
    dict.fromkeys(["record", "period", "clock"], pa.large_string())
    | dict.fromkeys(["start_seconds", "seconds", "readable_percent"], _REAL)
    | {"beats": _WHOLE}
    | dict.fromkeys(["lowest_bpm", "mean_bpm", "highest_bpm"], _REAL)
    | {f"{label.lower()}_{name}": kind for label in ECTOPIC for name, kind in _ECTOPY.items()}
    | {"pauses": _WHOLE, "longest_pause_seconds": _REAL, "blocked_p_waves": _WHOLE}
    | {"irregular_episodes": _WHOLE, "irregular_percent": _REAL}
    | {"other_beats": _WHOLE, "other_labels": pa.large_string()}
)


def summarise(recording: Recording, beats: Beats) -> Summary:
    """The figures of the whole recording and of each hour, and every episode."""
    start = recording.details["start"] and datetime.fromisoformat(recording.details["start"])
    seconds, rr_s, labels = beats["seconds"], beats["rr_ms"] / 1000, beats["label"]
    episodes = _episodes(seconds, rr_s, labels, beats["irregular"], beats["lone_after"])
    for episode in episodes:
        episode["clock"] = clock(start, episode["start_seconds"])
    rates = _running_rates(rr_s)
    spans = np.array(
        [[s["start_seconds"], s["stop_seconds"]] for s in recording.details["unreadable"]]
    )

    def figures(period: str, first: float, last: float) -> Summary:
        rows = slice(*np.searchsorted(seconds, [first, last]))
        timed, count = rr_s[rows][~np.isnan(rr_s[rows])], rows.stop - rows.start
        inside = [each for each in episodes if first <= each["start_seconds"] < last]
        pauses = [each["seconds"] for each in inside if each["kind"] == "pause"]
        lost = np.diff(spans.reshape(-1, 2).clip(first, last)).sum()
        row = {
            "record": recording.name,
            "period": period,
            "clock": clock(start, first),
            "start_seconds": round(first, 3),
            "seconds": round(last - first, 3),
            "readable_percent": round(100 * (1 - float(lost) / (last - first)), 2),
            "beats": int(count),
            "mean_bpm": round(60 / float(timed.mean()), 1) if len(timed) else None,
            "pauses": len(pauses),
            "longest_pause_seconds": max(pauses, default=None),
            "blocked_p_waves": int(beats["lone_after"][rows].sum()),
            "irregular_episodes": sum(each["kind"] == "irregular" for each in inside),
            "irregular_percent": _percent(
                np.nansum(rr_s[rows][beats["irregular"][rows]]), timed.sum()
            ),
        }
        for name, choose in (("lowest", np.nanargmin), ("highest", np.nanargmax)):
            at = rows.start + choose(rates[rows]) if np.isfinite(rates[rows]).any() else None
            row[f"{name}_bpm"] = row["mean_bpm"] if at is None else round(float(rates[at]), 1)
            row[f"{name}_at_seconds"] = None if at is None else round(float(seconds[at]), 3)
        for label in ECTOPIC:
            row |= _ectopy(
                label, int((labels[rows] == label).sum()), count, inside, bool(labels[0])
            )
        others = Counter(name for name in labels[rows] if name not in ("", USUAL, *ECTOPIC))
        told = "; ".join(f"{name}: {beats}" for name, beats in others.most_common())
        return row | {"other_beats": others.total(), "other_labels": told or None}

    # Hours are the clock's when the start is known.
    late = start.minute * 60 + start.second + start.microsecond / 1e6 if start else 0
    cuts = [0.0, *np.arange(3600 - late, recording.seconds - 1, 3600).tolist(), recording.seconds]
    hours = [figures("hour", first, last) for first, last in pairwise(cuts)]
    whole = figures("all", 0.0, recording.seconds)
    return whole | {"hours": hours if len(hours) > 1 else [], "episodes": episodes}


def summary_table(summary: Summary) -> pa.Table:
    """One row for the whole recording, then one for each hour."""
    return pa.Table.from_pylist([summary, *summary["hours"]], SUMMARY)


def clock(start: datetime | None, seconds: float) -> str | None:
    if not start:
        return None
    moment = start + timedelta(seconds=seconds)
    if start.year != TIME_ONLY_YEAR:
        return f"{moment:%Y-%m-%d %H:%M:%S}"
    days = (moment.date() - start.date()).days
    return f"{moment:%H:%M:%S}" + (f" on day {days + 1}" if days else "")


def _running_rates(rr_s: Doubles) -> Doubles:
    """At each beat, over the intervals that end there; NaN where any of them is unknown."""
    rates = np.full(len(rr_s), np.nan)
    if len(rr_s) >= RATE_INTERVALS:
        sums = np.convolve(rr_s, np.ones(RATE_INTERVALS), "valid")
        rates[RATE_INTERVALS - 1 :] = 60 * RATE_INTERVALS / sums
    return rates


def _episodes(
    seconds: Doubles, rr_s: Doubles, labels: Any, irregular: Flags, lone: Ints
) -> list[Summary]:
    """In time order. None reaches across an unreadable stretch."""
    joined = ~np.isnan(rr_s)

    def episode(kind: str, first: int, last: int, **more: Any) -> Summary:
        span = float(seconds[last] - seconds[first])
        return {
            "kind": kind,
            "start_seconds": round(float(seconds[first]), 3),
            "seconds": round(span, 3),
            "beats": int(last - first + 1),
            "bpm": round(60 * (last - first) / span, 1) if span else None,
        } | more

    episodes = [episode("pause", at - 1, at) for at in np.flatnonzero(rr_s >= PAUSE_S).tolist()]
    episodes += [
        episode("blocked", at, min(at + 1, len(seconds) - 1), waves=int(lone[at]))
        for at in np.flatnonzero(lone).tolist()
    ]
    for start, stop in runs_of(irregular[:-1] & irregular[1:] & joined[1:]).tolist():
        episodes.append(episode("irregular", start, stop))
    for label in ECTOPIC:
        ectopic = labels == label
        for start, stop in runs_of(ectopic[:-1] & ectopic[1:] & joined[1:]).tolist():
            kind = "run" if stop - start + 1 >= SHORTEST_RUN else "couplet"
            episodes.append(episode(kind, start, stop, label=label))
        at = np.flatnonzero(ectopic)
        alternating = (np.diff(at) == 2) & joined[at[1:]] & joined[at[1:] - 1]
        for start, stop in runs_of(alternating).tolist():
            if stop - start + 1 >= BIGEMINY_BEATS:
                episodes.append(episode("bigeminy", int(at[start]), int(at[stop]), label=label))
    return sorted(episodes, key=lambda each: each["start_seconds"])


def _ectopy(label: str, count: int, beats: int, episodes: list[Summary], labelled: bool) -> Summary:
    """Empty, rather than zero, from a memory that was taught no labels."""
    mine = [each for each in episodes if each.get("label") == label]
    runs = [each["beats"] for each in mine if each["kind"] == "run"]
    figures = {
        "beats": count,
        "percent": _percent(count, beats),
        "couplets": sum(each["kind"] == "couplet" for each in mine),
        "runs": len(runs),
        "longest_run_beats": max(runs, default=None),
        "bigeminy_episodes": sum(each["kind"] == "bigeminy" for each in mine),
    }
    return {
        f"{label.lower()}_{name}": v if labelled or count else None for name, v in figures.items()
    }


def _percent(part: float, whole: float) -> float | None:
    return round(100 * float(part) / float(whole), 2) if whole else None
