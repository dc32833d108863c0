"""A scene drawn again from the memory's concepts and the poses that the walk found."""

import numpy as np

from saccade.agent.arrays import Floats
from saccade.agent.images.outline import RADII, RING, is_hollow
from saccade.agent.images.poses import SIZE, Concept, Pose
from saccade.agent.images.sighting import Seen

SHARPNESS = 3.0
"""A concept's rim is blurred over its rings. Drawing steepens it by this much."""
PORTRAIT_INK = 0.25


def redrawn(seen: Seen, step: int = 1) -> Floats:
    """How much of each pixel the concepts cover, with `step` pixels to one of the ink."""
    cover = np.zeros(np.multiply(seen.scene.ink.shape, step), np.float32)
    for thing in seen.things:
        if thing.concept and thing.outline:
            centre = np.array([thing.pose.x, thing.pose.y])
            frame = thing.pose.matrix @ np.linalg.inv(thing.concept.upright)
            reach = (RADII[-1] + RING) * np.linalg.norm(frame, axis=1)
            left, top = ((centre - reach) * step).astype(int).clip(0)
            box = cover[top : int((centre[1] + reach[1]) * step), left:][
                :, : int(2 * reach[0] * step)
            ]
            y, x = (np.indices(box.shape) + 0.5 + [[[top]], [[left]]]) / step
            drawn = _sharp(thing.concept.cover(thing.pose, x, y))
            np.maximum(box, _rim(drawn, thing.outline.inked), out=box)
    return cover


def portrait(concept: Concept, side: int = 96) -> Floats:
    """The concept upright and unsheared."""
    reach = RADII[-1] * np.linalg.norm(np.linalg.inv(concept.upright), 2)
    y, x = (np.indices((side, side)) + 0.5 - side / 2) * (2 * reach / side)
    drawn = _sharp(concept.cover(Pose(0, 0, SIZE), x, y))
    return _rim(drawn, PORTRAIT_INK if is_hollow(concept.vector) else 1)


def overlap_with_ink(seen: Seen) -> float:
    """Intersection over union."""
    drawn, inked = redrawn(seen) >= 0.5, seen.scene.ink >= 128
    return float((drawn & inked).sum() / max((drawn | inked).sum(), 1))


def _rim(cover: Floats, share: float) -> Floats:
    """That share of the cover which lies nearest its edge."""
    if share == 1 or not (inside := cover >= 0.5).any():
        return cover
    from scipy.ndimage import distance_transform_edt, gaussian_filter

    depth = gaussian_filter(distance_transform_edt(inside) + cover, 0.5)
    return np.asarray(cover * (0.5 + np.quantile(depth[inside], share) - depth).clip(0, 1), "f4")


def _sharp(cover: Floats) -> Floats:
    return np.asarray((0.5 + SHARPNESS * (cover - 0.5)).clip(0, 1))
