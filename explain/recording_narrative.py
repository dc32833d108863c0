"""A recording's account, told in sentences: episodes, never a line a beat."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime

from saccade.explain.account import Account
from saccade.explain.beat_narrative import cause_of
from saccade.explain.phrases import bits, duration, listed, plural
from saccade.explain.prose import Prose, Section
from saccade.explain.summary import ECTOPIC, PAUSE_S, Summary, clock

MOST_TOLD = 5
"""Of shapes and of surprises. The JSON form has them all."""
MOST_HOURS = 26
When = Callable[[float], str]


def recording_prose(account: Account) -> Prose:
    summary = account["summary"]
    start = account["start"] and datetime.fromisoformat(account["start"])

    def when(seconds: float) -> str:
        return f"{seconds:.1f} s" + (f" ({clock(start, seconds)})" if start else "")

    begun = f" from {summary['clock']}" if start else ""
    leads = f"{'lead' if len(account['leads']) == 1 else 'leads'} {listed(account['leads'])}"
    return Prose(
        f"{account['record']}: {duration(summary['seconds'])}{begun}, {leads}",
        [
            Section("Overview", [*_overview(summary, when), *_unreadable(account, when)]),
            Section("Rhythm", _rhythm(summary, when)),
            Section("Shapes", _shapes(account, when)),
            Section("Surprises", _surprises(account, when)),
            Section("Hour by hour", _hours(summary)),
        ],
    )


def _overview(summary: Summary, when: When) -> list[str]:
    sentences = [
        f"Found {plural(summary['beats'], 'beat')}; {summary['readable_percent']:g}% of the recording is readable."
    ]
    if summary["lowest_at_seconds"] is not None:
        sentences.append(
            f"The mean rate is {summary['mean_bpm']:.0f} a minute; the lowest is "
            f"{summary['lowest_bpm']:.0f} at {when(summary['lowest_at_seconds'])} and the highest "
            f"{summary['highest_bpm']:.0f} at {when(summary['highest_at_seconds'])}."
        )
    elif summary["mean_bpm"] is not None:
        sentences.append(f"The mean rate is {summary['mean_bpm']:.0f} a minute.")
    return sentences


def _unreadable(account: Account, when: When) -> list[str]:
    stretches = account["unreadable"]
    if not stretches:
        return []
    lengths = [each["stop_seconds"] - each["start_seconds"] for each in stretches]
    longest = stretches[lengths.index(max(lengths))]
    causes = listed(sorted({each["cause"] for each in stretches}))
    return [
        f"Unreadable ({causes}): {duration(sum(lengths))} in {plural(len(stretches), 'piece')}; the "
        f"longest lasts {duration(max(lengths))} from {when(longest['start_seconds'])}."
    ]


def _rhythm(summary: Summary, when: When) -> list[str]:
    def longest(kind: str, label: str | None = None) -> tuple[int, Summary]:
        found = [e for e in summary["episodes"] if e["kind"] == kind and e.get("label") == label]
        return len(found), max(
            found, key=lambda e: e["beats" if kind == "run" else "seconds"], default={}
        )

    sentences = []
    for label in ECTOPIC:
        key = label.lower()
        if (count := summary[f"{key}_beats"]) is None:
            continue
        if not count:
            sentences.append(f"No {label} beats.")
            continue
        sentence = (
            f"{plural(count, f'{label} beat')} ({summary[f'{key}_percent']:g}%), with "
            f"{plural(summary[f'{key}_couplets'], 'couplet')}, {plural(summary[f'{key}_runs'], 'run')} "
            f"and {plural(summary[f'{key}_bigeminy_episodes'], 'episode')} of bigeminy."
        )
        if run := longest("run", label)[1]:
            sentence += f" The longest run is {run['beats']} beats at {run['bpm']:.0f} a minute, from {when(run['start_seconds'])}."
        if bigeminy := longest("bigeminy", label)[1]:
            sentence += f" The longest bigeminy lasts {duration(bigeminy['seconds'])} from {when(bigeminy['start_seconds'])}."
        sentences.append(sentence)
    count, pause = longest("pause")
    sentences.append(
        f"{plural(count, 'pause')} of {PAUSE_S:g} s or more; the longest lasts {pause['seconds']:.2f} s from {when(pause['start_seconds'])}."
        if count
        else f"No pause of {PAUSE_S:g} s or more."
    )
    if blocked := next((e for e in summary["episodes"] if e["kind"] == "blocked"), None):
        sentences.append(
            f"{plural(summary['blocked_p_waves'], 'P wave')} with no beat after it; the first follows the beat at {when(blocked['start_seconds'])}."
        )
    count, episode = longest("irregular")
    if count:
        sentences.append(
            f"The rhythm is irregular {summary['irregular_percent']:g}% of the time, in {plural(count, 'episode')}; "
            f"the longest lasts {duration(episode['seconds'])} from {when(episode['start_seconds'])}. Early beats there are not counted as S."
        )
    return sentences


def _shapes(account: Account, when: When) -> list[str]:
    shapes, sentences = account["shapes"], []
    for rank, shape in enumerate(shapes[:MOST_TOLD]):
        labels = ", ".join(f"{count:,} {name}" for name, count in shape["labels"].items())
        names = {"pr_ms": "PR", "qrs_ms": "QRS", "qt_ms": "QT", "qtc_ms": "QTc"}
        intervals = [
            f"{name} {shape[key]} ms" for key, name in names.items() if shape[key] is not None
        ]
        sentences.append(
            f"{shape['indicator']}, {'the commonest' if rank == 0 else 'another'} shape: "
            f"{plural(shape['beats'], 'beat')}{f' ({labels})' if labels else ''}, "
            f"{'new to' if shape['spawned'] else 'known to'} the memory, first at {when(shape['first_seconds'])}."
            + (f" Median {listed(intervals)}." if intervals else "")
        )
    if rest := shapes[MOST_TOLD:]:
        sentences.append(
            f"{plural(len(rest), 'rarer shape')}: {plural(sum(each['beats'] for each in rest), 'beat')} in all."
        )
    if new := Counter(shape["spawned"] for shape in shapes)[True]:
        sentences.append(
            f"{'The memory gained' if account['learned'] else 'Learning it would add'} {plural(new, 'prototype')}."
        )
    return sentences


def _surprises(account: Account, when: When) -> list[str]:
    return [f"All the beats together cost {account['surprise_bits']:,.1f} bits."] + [
        f"At {when(story['seconds'])}, {bits(story['bits'])}: {cause_of(story)}."
        for story in account["surprises"][:MOST_TOLD]
    ]


def _hours(summary: Summary) -> list[str]:
    if len(summary["hours"]) > MOST_HOURS:
        return [f"The summary table and the JSON form hold all {len(summary['hours'])} hours."]
    sentences = []
    for hour in summary["hours"]:
        parts = [plural(hour["beats"], "beat")]
        if hour["mean_bpm"] is not None:
            parts.append(
                f"rate {hour['mean_bpm']:.0f} ({hour['lowest_bpm']:.0f} to {hour['highest_bpm']:.0f})"
            )
        parts += [
            f"{count:,} {label}" for label in ECTOPIC if (count := hour[f"{label.lower()}_beats"])
        ]
        begins = hour["clock"] or f"Hour {hour['start_seconds'] / 3600 + 1:.0f}"
        sentences.append(f"{begins}: {', '.join(parts)}, {hour['readable_percent']:.0f}% readable.")
    return sentences
