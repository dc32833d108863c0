"""From a reader's source to a scene: leads, rate, limits, millivolts and error messages."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from saccade.errors import InputError
from saccade.ingest.labels import millivolts_per
from saccade.ingest.leads import choose_leads, unique_names
from saccade.ingest.scene import Chunk, Lead, Scene
from saccade.ingest.source import (
    CHUNK_SAMPLES,
    Block,
    Source,
    check_channel_count,
    check_length,
    check_rate,
)

RATE_AGREEMENT = 1e-3  # lets --fs 250 stand for a header's 249.89
MIN_CHUNK_SAMPLES = CHUNK_SAMPLES // 8  # so that a joined chunk is hardly longer than any other
MAX_HELD_SAMPLES = 1 << 21  # over the leads: 8 MB, to spare a short file its second reading
MAX_OFFSET_SWINGS = 1000  # past this, an offset leaves float32 under 14 bits for the signal


@contextmanager
def blaming(label: str) -> Iterator[None]:
    """Turns whatever goes wrong in reading into a one-line InputError that names the input."""
    try:
        yield
    except InputError as error:
        raise InputError(" ".join(f"{label}: {error}".splitlines())) from error
    except OSError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{label}: cannot be read ({cause}); check that it is there") from error
    except Exception as error:
        # A library's own message may quote a header, and with it a patient's name.
        raise InputError(
            f"{label}: damaged or in an unknown format ({type(error).__name__}); "
            "export it again as WFDB, EDF or CSV"
        ) from error


def assemble(
    source: Source,
    *,
    name: str,
    label: str,
    location: str | None,
    rate_hz: float | None,
    wanted: Sequence[str | int],
) -> Scene:
    """The scene of the wanted leads. `label` names the input in errors raised while reading."""
    check_channel_count(len(source.channels))
    if not any(channel.samples for channel in source.channels):
        raise InputError("holds no samples; export the recording again")
    chosen = choose_leads(source, [wanted] if isinstance(wanted, str) else wanted)
    names = unique_names(source.channels)
    scales = [millivolts_per(source.channels[i].unit) for i in chosen]
    leads = tuple(
        Lead(
            names[i],
            _rate(source.channels[i].rate_hz, rate_hz, source.rate_error),
            source.channels[i].samples,
            calibrated=scale is not None,
        )
        for i, scale in zip(chosen, scales, strict=True)
    )

    def chunks() -> Iterator[Chunk]:
        offsets: list[float | None] = [0.0 if scale else None for scale in scales]
        with blaming(label):
            for block in _gathered(source.read(chosen)):
                offsets = [
                    _offset(values) if offset is None else offset
                    for values, offset in zip(block, offsets, strict=True)
                ]
                yield [_single(*lead) for lead in zip(block, offsets, scales, strict=True)]

    def with_leads(others: Sequence[str]) -> Scene:
        return assemble(
            source, name=name, label=label, location=location, rate_hz=rate_hz, wanted=others
        )

    samples = sum(lead.samples for lead in leads)
    held = location is not None and samples <= MAX_HELD_SAMPLES
    read = _read_once(chunks) if held else chunks
    scene = Scene(name, leads, read, location, source.start, with_leads)
    check_length(scene.seconds, samples)
    return scene


def _read_once(chunks: Callable[[], Iterator[Chunk]]) -> Callable[[], Iterator[Chunk]]:
    whole = cache(lambda: list(chunks()))
    return lambda: ([values.copy() for values in chunk] for chunk in whole())


def _gathered(blocks: Iterator[Block]) -> Iterator[Block]:
    """Joins the short blocks that segments and gaps leave, since each chunk costs a call."""
    held: list[Block] = []
    samples = 0
    for block in blocks:
        held.append(block)
        samples += max(map(len, block))
        if samples >= MIN_CHUNK_SAMPLES:
            yield _joined(held)
            held, samples = [], 0
    if samples:
        yield _joined(held)


def _joined(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def _rate(own_hz: float | None, given_hz: float | None, error: float) -> float:
    if own_hz is None:
        if given_hz is None:
            raise InputError("the sampling rate is not stated; give it with --fs (rate_hz)")
        own_hz = given_hz
    elif given_hz is not None:
        if not math.isclose(own_hz, given_hz, rel_tol=RATE_AGREEMENT + error):
            raise InputError(
                f"its own sampling rate is {own_hz:g} Hz, but --fs says {given_hz:g}; "
                "leave out --fs, or correct the file"
            )
        if error:
            own_hz = given_hz
    check_rate(own_hz)
    return float(own_hz)


def _offset(values: NDArray[Any]) -> float | None:
    """What to subtract so that float32 keeps the detail. None until a sample has been seen."""
    finite = np.isfinite(values)
    known = values if finite.all() else values[finite]
    if not known.size:
        return None
    first, swing = float(known[0]), float(known.max()) - float(known.min())
    return first if abs(first) > MAX_OFFSET_SWINGS * swing else 0.0


def _single(values: NDArray[Any], offset: float | None, scale: float | None) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        if offset:
            values = np.subtract(values, offset, dtype=np.float64)
        if scale and scale != 1:
            values = np.multiply(values, scale, dtype=np.float64)
        single = np.array(values, dtype=np.float32)
    single[np.isinf(single)] = np.nan
    return single
