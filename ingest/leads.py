"""Which channels of a source are read as leads."""

from collections.abc import Sequence

from saccade.errors import InputError
from saccade.ingest.labels import is_counter, is_ecg, is_lead_beside, is_other, millivolts_per
from saccade.ingest.source import Channel, Source

LISTED = 24  # choices in a message; more no longer read as one line


def unique_names(channels: Sequence[Channel]) -> list[str]:
    """A name for each channel, distinct in any letter case."""
    names: dict[str, str] = {}
    for index, channel in enumerate(channels):
        name = " ".join(channel.name.split()) or f"ch{index}"
        while name.casefold() in names:
            name = f"{name}_{index}"
        names[name.casefold()] = name
    return list(names.values())


def choose_leads(source: Source, wanted: Sequence[str | int]) -> list[int]:
    """The indices of the wanted channels, or of every ECG lead if none is wanted."""
    names = unique_names(source.channels)
    if wanted:
        return list(dict.fromkeys(_index(names, lead) for lead in wanted))
    channels = dict(enumerate(source.channels))
    if named := [i for i, c in channels.items() if is_ecg(c.name, c.unit)]:
        leads = [names[i] for i in named]
        return [i for i in channels if i in named or is_lead_beside(names[i], leads)]
    possible = [i for i, c in channels.items() if not is_other(c.name, c.unit)]
    if voltages := [i for i in possible if millivolts_per(channels[i].unit)]:
        return voltages
    if len(channels) == 1 and is_counter(names[0]):
        return [0]  # alone, "sample" names the signal
    if len(possible) == 1 or (possible and source.all_leads):
        return possible
    cause = "cannot tell which channel is the ECG" if possible else "no channel is an ECG lead"
    raise InputError(f"{cause}; choose with --lead from {_choices(names)}")


def _index(names: Sequence[str], lead: str | int) -> int:
    text = " ".join(str(lead).split()).casefold()
    folded = [name.casefold() for name in names]
    if isinstance(lead, str) and text in folded:
        return folded.index(text)
    if text.isdecimal() and int(text) < len(names):
        return int(text)
    raise InputError(f"there is no lead {lead!r}; choose with --lead from {_choices(names)}")


def _choices(names: Sequence[str]) -> str:
    listed = ", ".join(f"{index} ({name})" for index, name in enumerate(names[:LISTED]))
    return listed if len(names) <= LISTED else f"{listed} and {len(names) - LISTED} more"
