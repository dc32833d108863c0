"""A recording's account, told in sentences: episodes, never a line a beat."""

from collections.abc import Callable, Sized
from datetime import datetime

from saccade.explain.account import Account
from saccade.explain.event_narrative import cause_of
from saccade.explain.phrases import bits, duration, in_ms, listed, plural, sentence, tally
from saccade.explain.prose import Prose, Section
from saccade.explain.summary import ECTOPIC, PAUSE_S, RATE_INTERVALS, Summary, clock

MOST_TOLD = 5
"""Of shapes and of surprises. The JSON form has them all."""
MOST_HOURS = 26
HOUR_S = 3600
When = Callable[[float], str]


def recording_prose(account: Account) -> Prose:
    summary, when = account["summary"], timekeeper(account)
    begun = f" from {summary['clock']}" if account["start"] else ""
    leads = f"{'lead' if len(account['leads']) == 1 else 'leads'} {listed(account['leads'])}"
    return Prose(
        f"{account['record']}: {duration(summary['seconds'])}{begun}, {leads}",
        [
            Section("Overview", [*_overview(summary, when), *_unreadable(account, when)]),
            Section("Rhythm", [*_ectopy(summary, when), *_timing(summary, when)]),
            Section("Shapes", _shapes(account, when)),
            Section("Surprises", _surprises(account, when)),
            Section("What it taught", [_taught(account, when)]),
            Section("Hour by hour", _hours(summary)),
        ],
    )


def timekeeper(account: Account) -> When:
    """Says a time in seconds, as `--at` takes it, and by the clock where that helps."""
    start = account["start"] and datetime.fromisoformat(account["start"])

    def when(seconds: float) -> str:
        aside = clock(start, seconds) or (seconds >= HOUR_S and f"{duration(seconds)} in")
        return f"{seconds:.1f} s" + (f" ({aside})" if aside else "")

    return when


def longest_first(summary: Summary, kind: str, label: str | None = None) -> list[Summary]:
    found = [e for e in summary["episodes"] if e["kind"] == kind and e.get("label") == label]
    return sorted(found, key=lambda each: -each["beats" if kind == "run" else "seconds"])


def has_extremes(summary: Summary) -> bool:
    """They are means over several beats, so a few seconds of signal have none worth telling."""
    return summary["lowest_at_seconds"] is not None and summary["beats"] > 3 * RATE_INTERVALS


def _overview(summary: Summary, when: When) -> list[str]:
    sentences = [
        f"Found {plural(summary['beats'], 'beat')}; "
        f"{summary['readable_percent']:g}% of the recording is readable."
    ]
    if has_extremes(summary):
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
        f"Unreadable ({causes}): {duration(sum(lengths))} in {plural(len(stretches), 'piece')}; "
        f"{_longest_of(lengths)} lasts {duration(max(lengths))} "
        f"from {when(longest['start_seconds'])}."
    ]


def _ectopy(summary: Summary, when: When) -> list[str]:
    sentences = []
    for label in ECTOPIC:
        key = label.lower()
        if not (count := summary[f"{key}_beats"]):
            sentences += [] if count is None else [f"No {label} beats."]
            continue
        runs, bigeminy = (longest_first(summary, kind, label) for kind in ("run", "bigeminy"))
        groups = [plural(summary[f"{key}_couplets"], "couplet")] * bool(summary[f"{key}_couplets"])
        groups += [plural(len(runs), "run")] * bool(runs)
        groups += [f"{plural(len(bigeminy), 'episode')} of bigeminy"] * bool(bigeminy)
        told = [
            f"{plural(count, f'{label} beat')} ({summary[f'{key}_percent']:g}%)"
            + (
                f", with {listed(groups)}."
                if groups
                else ", never two in a row."
                if count > 1
                else "."
            )
        ]
        told += [
            f"The longest run is {run['beats']} beats at {run['bpm']:.0f} a minute, "
            f"from {when(run['start_seconds'])}."
            for run in runs[:1]
        ]
        told += [f"The longest bigeminy {_lasts(each, when)}." for each in bigeminy[:1]]
        sentences.append(sentence(*told))
    if count := summary["other_beats"]:
        sentences.append(f"{plural(count, 'beat')} with other labels ({summary['other_labels']}).")
    return sentences


def _longest_of(things: Sized) -> str:
    return "the longest" if len(things) > 1 else "it"


def _lasts(episode: Summary, when: When) -> str:
    return f"lasts {duration(episode['seconds'])} from {when(episode['start_seconds'])}"


def _timing(summary: Summary, when: When) -> list[str]:
    sentences = [f"No pause of {PAUSE_S:g} s or more."]
    if pauses := longest_first(summary, "pause"):
        sentences = [
            f"{plural(len(pauses), 'pause')} of {PAUSE_S:g} s or more; "
            f"{_longest_of(pauses)} {_lasts(pauses[0], when)}."
        ]
    if blocked := next((e for e in summary["episodes"] if e["kind"] == "blocked"), None):
        sentences.append(
            f"{plural(summary['blocked_p_waves'], 'P wave')} that no beat followed; "
            f"the first comes after the beat at {when(blocked['start_seconds'])}."
        )
    if irregular := longest_first(summary, "irregular"):
        sentences.append(
            f"The rhythm is irregular {summary['irregular_percent']:g}% of the time, in "
            f"{plural(len(irregular), 'episode')}; "
            f"{_longest_of(irregular)} {_lasts(irregular[0], when)}. "
            "Early beats there are not counted as S."
        )
    return sentences


def shape_sentence(shape: Account, when: When) -> str:
    labels, intervals = tally(shape["labels"]), in_ms(shape)
    return sentence(
        f"{plural(shape['beats'], 'beat')}{f' ({labels})' if labels else ''},",
        f"{'new to' if shape['spawned'] else 'known to'} the memory,",
        f"first at {when(shape['first_seconds'])}.",
        f"Median {intervals}." if intervals else "",
    )


def _shapes(account: Account, when: When) -> list[str]:
    shapes = account["shapes"]
    sentences = [
        f"{shape['indicator']}{'' if rank else ', the usual shape'}: {shape_sentence(shape, when)}"
        for rank, shape in enumerate(shapes[:MOST_TOLD])
    ]
    if rest := shapes[MOST_TOLD:]:
        beats = sum(each["beats"] for each in rest)
        sentences.append(f"{plural(len(rest), 'rarer shape')}: {plural(beats, 'beat')} in all.")
    return sentences


def _surprises(account: Account, when: When) -> list[str]:
    return [f"All the beats together cost {account['surprise_bits']:,.1f} bits."] + [
        f"At {when(story['seconds'])}, {bits(story['bits'])}: {cause_of(story)}."
        for story in account["surprises"][:MOST_TOLD]
    ]


def _taught(account: Account, when: When) -> str:
    new = [shape for shape in account["shapes"] if shape["spawned"]]
    known = len(account["shapes"]) - len(new)
    gained = "The memory gained" if account["learned"] else "Learning it would add"
    gains = [plural(len(new), "new shape")] * bool(new)
    gains += [f"sightings of {plural(known, 'known shape')}"] * bool(known)
    first = min((shape["first_seconds"] for shape in new), default=None)
    return sentence(
        f"{gained} {listed(gains)}.",
        "" if first is None else f"The first new one came at {when(first)}.",
        f"It led to the discovery of {listed(account['discovered'])}."
        * bool(account["discovered"]),
    )


def _hours(summary: Summary) -> list[str]:
    if len(summary["hours"]) > MOST_HOURS:
        return [f"The summary table and the JSON form hold all {len(summary['hours'])} hours."]
    sentences = []
    for number, hour in enumerate(summary["hours"], 1):
        parts = [plural(hour["beats"], "beat")]
        if hour["mean_bpm"] is not None:
            extremes = f"{hour['lowest_bpm']:.0f} to {hour['highest_bpm']:.0f}"
            parts.append(f"rate {hour['mean_bpm']:.0f} ({extremes})")
        parts += [
            f"{count:,} {label}" for label in ECTOPIC if (count := hour[f"{label.lower()}_beats"])
        ]
        if hour["readable_percent"] < 100:
            parts.append(f"{hour['readable_percent']:g}% readable")
        sentences.append(f"{hour['clock'] or f'Hour {number}'}: {', '.join(parts)}.")
    return sentences
