"""The memory's records as MessagePack. Decoding checks types, and can run no code."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec import msgpack

from saccade.memory.graph import Firing, Graph, Indicator, LearnedFile, Lesson, Recording, Surprise

MEDIA_TYPE = "application/msgpack"
CALLS: Mapping[str, tuple[Any, Any]] = {
    "backup": (tuple[int], str),
    "check": (tuple[()], list[str]),
    "commit": (tuple[Lesson], bool),
    "commit_together": (tuple[list[Lesson]], list[str]),
    "firings": (tuple[str], list[Firing]),
    "forget": (tuple[str], dict[str, Any]),
    "graph": (tuple[()], Graph),
    "has_recording": (tuple[str], bool),
    "indicators": (tuple[list[str]], list[Indicator]),
    "recording": (tuple[str], Recording),
    "recordings_from": (tuple[list[str]], list[LearnedFile]),
    "surprises": (tuple[str], list[Surprise]),
    "tidy": (tuple[()], bool),
}
"""The methods of a memory that are passed on as they are: their arguments, and their result."""


def encode(value: Any) -> bytes:
    return msgpack.encode(value, enc_hook=_plain)


def decode(data: bytes, kind: Any) -> Any:
    return msgpack.decode(data, type=kind, ext_hook=_array)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return msgpack.Ext(0, msgpack.encode((value.dtype.str, value.shape, value.tobytes())))
    return value.item() if isinstance(value, np.generic) else value.__fspath__()


def _array(_: int, data: memoryview) -> Any:
    dtype, shape, values = msgpack.decode(data, type=tuple[str, list[int], bytes])
    return np.frombuffer(values, dtype).reshape(shape)
