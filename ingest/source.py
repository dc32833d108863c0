"""What a reader finds in a file, before leads are chosen, and the limits on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from numpy.typing import NDArray

from saccade.errors import InputError

CHUNK_SAMPLES = 1 << 18  # a lead; long enough to hide the cost of a call, 1 MB as float32
BLOCK_VALUES = 1 << 22  # over all channels decoded together, so that wide files cost no more
MAX_CHANNELS = 512  # above body-surface maps and dense sleep montages
MIN_RATE_HZ = 1.0  # anything slower is a trend, not a waveform
MAX_RATE_HZ = 50_000.0  # above sound cards, which home-made amplifiers record through
MAX_DAYS = 45  # patch monitors are worn for up to 30
MAX_SAMPLES = 30_000_000_000  # over the chosen leads; 14 days of 12 leads at 2000 Hz fit
NO_DATE = date(1900, 1, 1)  # stands in where a file gives only the time of day
CHANGED = "changed while it was being read; wait until it is complete and try again"

Block = Sequence[NDArray[Any]]
"""The next values of each channel that was asked for, in the channel's own unit."""


@dataclass(frozen=True)
class Channel:
    name: str
    """Empty if the file gives none."""
    unit: str
    """As the file spells it. Empty if unknown."""
    rate_hz: float | None
    samples: int


@dataclass(frozen=True)
class Source:
    channels: Sequence[Channel]
    read: Callable[[Sequence[int]], Iterator[Block]]
    """Reads the channels with these indices from the start."""
    start: datetime | None = None
    all_leads: bool = False
    """Whether channels without a telling name or unit are leads, rather than a choice to make."""
    rate_error: float = 0.0
    """The relative uncertainty of a rate that was measured from rounded times."""


def frames_per_block(widest: int, total: int) -> int:
    """How many frames to decode at once, given a frame's samples in one channel and in all."""
    return max(1, min(CHUNK_SAMPLES // widest, BLOCK_VALUES // total))


def check_channel_count(count: int) -> None:
    if count > MAX_CHANNELS:
        raise InputError(f"{count} channels are over the limit of {MAX_CHANNELS}; export fewer")


def check_rate(rate_hz: float) -> None:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise InputError(
            f"a sampling rate of {rate_hz:g} Hz is outside the limits of {MIN_RATE_HZ:g} to "
            f"{MAX_RATE_HZ:g} Hz; check the rate, or resample"
        )


def check_length(seconds: float, samples: int) -> None:
    days = seconds / 86_400
    if days > MAX_DAYS:
        raise InputError(f"{days:.4g} days are over the limit of {MAX_DAYS}; split the recording")
    if samples > MAX_SAMPLES:
        raise InputError(
            f"{samples:,} samples are over the limit of {MAX_SAMPLES:,}; "
            "choose fewer leads with --lead, or split the recording"
        )
