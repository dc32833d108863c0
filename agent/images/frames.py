"""The frames in which a shift between things may be steady. A shift is x + iy.

They are pixels, sizes of the thing that the shift leaves, and that thing's whole pose.
"""

import numpy as np
from numpy.typing import NDArray

from saccade.agent.arrays import Doubles
from saccade.agent.images.things import Thing

FRAMES = ("pixels", "sizes", "pose")

Points = NDArray[np.complex128]


def frame_of(name: str, anchor: Thing) -> tuple[Doubles, int]:
    """The matrix from pixels to the frame, and how many turns of the frame look alike."""
    assert anchor.concept is not None
    if name == "pose":
        return anchor.concept.upright @ np.linalg.inv(anchor.pose.matrix), anchor.concept.symmetry
    return np.eye(2) / (anchor.pose.size if name == "sizes" else 1), 1


def unit_of(backs: Doubles) -> float:
    """The frame's unit in pixels."""
    return float(np.mean(np.linalg.det(backs) ** -0.5))


def through(backs: Doubles, shifts: Points) -> Points:
    across, down = (
        backs[:, row, 0] * shifts.real + backs[:, row, 1] * shifts.imag for row in (0, 1)
    )
    return np.asarray(across + 1j * down)


def apart(first: Points, second: Points, symmetry: int) -> Doubles:
    """The distance, at the nearest of the turns that look alike."""
    sector = 2 * np.pi / symmetry
    angle = (np.angle(first) - np.angle(second) + sector / 2) % sector - sector / 2
    near, far = np.abs(first), np.abs(second)
    return np.asarray(np.sqrt((near - far) ** 2 + 4 * near * far * np.sin(angle / 2) ** 2))


def turned_to(aim: complex, shifts: Points, symmetry: int) -> Points:
    """For each shift, the turn of the frame that brings it nearest the aim."""
    sector = 2 * np.pi / symmetry
    return np.asarray(np.exp(-1j * sector * np.rint(np.angle(shifts * aim.conjugate()) / sector)))
