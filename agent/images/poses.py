"""A concept as a picture, and the pose that turns it into an instance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.images import outline
from saccade.agent.images.outline import ANGLES, RADII, RING, SPOKES, TURNS, Outline

SIZE = 4.0
"""A figure's size is this many standard deviations of its area: a disc's diameter."""
SYMMETRIC = 0.6 * outline.THRESHOLD
REGULAR = 0.33
"""A concept that is elongated by less than this on average is so only by its poses."""


@dataclass(frozen=True)
class Pose:
    """The upright concept is stretched along x, sheared along x, turned, sized and moved."""

    x: float
    y: float
    size: float
    rotation: float = 0
    """In degrees, clockwise on the screen."""
    shear: float = 0
    stretch: float = 1

    @classmethod
    def of(cls, centre: Doubles, matrix: Doubles) -> "Pose":
        turn = np.arctan2(matrix[1, 0], matrix[0, 0])
        (wide, slant), (_, high) = _turn(-turn) @ matrix
        size = SIZE * np.sqrt(wide * high)
        return cls(*map(float, (*centre, size, np.degrees(turn), slant / high, wide / high)))

    @property
    def matrix(self) -> Doubles:
        shape = np.array([[self.stretch, self.shear], [0, 1]]) / np.sqrt(self.stretch)
        return np.asarray(_turn(np.radians(self.rotation)) @ shape * self.size / SIZE)


@dataclass(frozen=True, eq=False)
class Concept:
    vector: Floats

    @cached_property
    def symmetry(self) -> int:
        """How many turns map it on to itself, once its elongation is taken out."""
        turned = outline.turnings(self.vector)[:, :-4]
        apart = np.linalg.norm(turned - turned[0], axis=1)
        if apart.max() < SYMMETRIC:
            return TURNS

        def worst(order: int) -> float:
            turns = SPOKES * np.arange(order) / order
            return float(np.interp(turns, np.arange(SPOKES), apart, period=SPOKES).max())

        limit = min(SYMMETRIC * 1.5, apart.max() / 2)
        return max(order for order in range(1, 9) if worst(order) < limit)

    @cached_property
    def upright(self) -> Doubles:
        """From the picture to the rings: its own proportions, with its flattest side down."""
        axis = outline.axis_of(self.vector)
        fourfold, along_sides = outline.squareness(outline.cells_of(self.vector), axis)
        axis += fourfold * (along_sides - axis)
        half = abs(axis) / 2 if abs(axis) > REGULAR else 0
        turn = _turn(np.angle(axis) / 2)
        proportions = turn * np.exp([half, -half]) @ turn.T
        reach = outline.cells_of(self.vector).sum(axis=1) * RING
        rim = proportions @ (reach * [np.cos(ANGLES[::2]), np.sin(ANGLES[::2])])
        depth = (np.c_[np.cos(ANGLES), np.sin(ANGLES)] @ rim).max(axis=1)
        down = _least(depth + np.roll(depth, 1) + np.roll(depth, -1))
        return np.asarray(np.linalg.inv(proportions) @ _turn(down - np.pi / 2))

    def pose_of(self, figure: Outline) -> Pose:
        """Of the poses that symmetry allows, the one with the least stretch."""
        squares = ((figure.glimpses() - self.vector) ** 2).sum(axis=1)
        turns = _least(squares) + 2 * np.pi * np.arange(self.symmetry) / self.symmetry
        poses = [Pose.of(figure.centre, figure.frame @ _turn(t) @ self.upright) for t in turns]
        return min(poses, key=lambda each: abs(np.log(each.stretch)) + abs(each.rotation) / 9000)

    def cover(self, pose: Pose, x: Doubles, y: Doubles) -> Floats:
        """How surely the concept, so posed, covers these points."""
        from scipy.ndimage import map_coordinates

        back = self.upright @ np.linalg.inv(pose.matrix)
        across, down = np.tensordot(back, np.broadcast_arrays(x - pose.x, y - pose.y), 1)
        spoke = np.arctan2(down, across) % (2 * np.pi) * SPOKES / (2 * np.pi)
        ring = (np.hypot(across, down) - RADII[0]).clip(0) / RING
        cells = outline.cells_of(self.vector)
        closed = np.r_[cells, cells[:1]]
        return np.asarray(map_coordinates(closed, [spoke, ring], order=1, mode="grid-constant"))


def _turn(angle: float) -> Doubles:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _least(by_turn: Doubles | Floats) -> float:
    """The angle of the minimum, between turns."""
    turn = int(by_turn.argmin())
    before, here, after = by_turn.take([turn - 1, turn, turn + 1], mode="wrap").tolist()
    bend = before - 2 * here + after
    return float(2 * np.pi * (turn + ((before - after) / (2 * bend) if bend > 0 else 0)) / TURNS)
