"""Putting back, as NaN, the time that a file leaves out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from saccade.ingest.source import Block, frames_per_block


@dataclass(frozen=True, slots=True)
class Gap:
    before_frame: int
    """The row or data record of the file that follows the gap."""
    delay_frames: float
    """The length of this gap and all earlier ones, so that rounding does not add up."""


def filled_length(frames: int, width: int, gaps: Sequence[Gap]) -> int:
    """The samples of a channel with `width` samples a frame, once its gaps are filled."""
    return frames * width + (round(gaps[-1].delay_frames * width) if gaps else 0)


def fill_gaps(
    blocks: Iterable[Block], widths: Sequence[int], gaps: Sequence[Gap]
) -> Iterator[Block]:
    ahead = iter(gaps)
    gap, frame, delay = next(ahead, None), 0, 0.0
    for block in blocks:
        while gap and gap.before_frame < frame + len(block[0]) // widths[0]:
            cuts = [(gap.before_frame - frame) * width for width in widths]
            yield [values[:cut] for values, cut in zip(block, cuts, strict=True)]
            yield from blank(widths, delay, gap.delay_frames)
            block = [values[cut:] for values, cut in zip(block, cuts, strict=True)]
            frame, delay, gap = gap.before_frame, gap.delay_frames, next(ahead, None)
        yield block
        frame += len(block[0]) // widths[0]


def blank(widths: Sequence[int], first: float, stop: float) -> Iterator[Block]:
    """NaN from one frame to another."""
    while first < stop:
        last = min(first + frames_per_block(max(widths), sum(widths)), stop)
        yield [np.full(round(last * width) - round(first * width), np.nan) for width in widths]
        first = last
