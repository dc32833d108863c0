"""What a teacher marked in a recording, in terms that hold for any signal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Landmark:
    name: str
    parent: str | None = None
    """Where the gaze comes from. The root has no parent."""
    searched: bool = False
    """Whether it may be absent, rather than come with its parent."""
    side: int = 0
    """-1 if it comes before its parent, 1 if after."""


@dataclass(frozen=True, eq=False)
class Marks:
    """The marks of one lead, in seconds."""

    landmarks: Sequence[Landmark]
    """Those that the teacher looked for, the root first and each after its parent."""
    seconds: Mapping[str, NDArray[np.float64]]
    classes: Sequence[str] = ()
    """The class of each root, when the teacher gave classes."""
    timed: Sequence[str] = ()
    """The classes that are defined by coming early, and so mean nothing in an irregular rhythm."""
    skipped: Sequence[tuple[float, float]] = ()
    """Spans that the teacher left unmarked on purpose."""
    exact: bool = True
    """False when the marks were placed on another lead."""
