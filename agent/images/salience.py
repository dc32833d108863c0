"""Where to look in an image: the places with the most edge around them."""

from collections.abc import Sequence

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.images.canvas import DIRECTIONS, Canvas
from saccade.agent.images.lattice import SPAN

STRIDE = SPAN / 10
APART = 0.55 * SPAN
"""A proposal silences those this near, which its microsaccades can reach."""
FLOOR = 0.15
"""Of the most salient place in the image."""


def propose(canvas: Canvas, zooms: Sequence[float], most: int) -> tuple[Ints, Doubles]:
    """The images and places of up to `most` proposals an image, the most salient first.

    `zooms` are the logs of those at which objects are expected.
    """
    found = np.concatenate([_salient(canvas.sums, canvas.frames, z, most) for z in zooms], axis=1)
    order = np.argsort(-found[:, :, 3], axis=1, kind="stable")[:, :most]
    found = np.take_along_axis(found, order[:, :, None], axis=1)
    kept = found[:, :, 3] > FLOOR * found[:, :1, 3]
    return np.nonzero(kept)[0], found[kept][:, :3].copy()


@compiled
def _salient(sums: Floats, frames: Ints, log_zoom: float, most: int) -> Doubles:
    """By image and proposal: its place and its salience."""
    out = np.zeros((len(frames), most, 4))
    zoom = np.exp(log_zoom)
    stride = max(round(STRIDE * zoom), 1)
    reach = APART * zoom / stride
    for scene in range(len(frames)):
        start, width, height = frames[scene]
        rows, columns = -(-height // stride) + 1, -(-width // stride) + 1
        total = np.zeros((rows, columns), np.float32)
        for row in range(rows):
            for column in range(columns):
                at = start + min(row * stride, height) * (width + 1) + min(column * stride, width)
                for direction in range(DIRECTIONS):
                    total[row, column] += sums[np.uint64(at), direction]
        busy = np.zeros((rows, columns), np.float32)
        for share in (0.3, 0.5):  # two boxes make a peak, where one would make a plateau
            half = max(round(share * SPAN * zoom / stride), 1)
            for row in range(rows):
                above, below = total[max(row - half, 0)], total[min(row + half, rows - 1)]
                for column in range(columns):
                    left, right = max(column - half, 0), min(column + half, columns - 1)
                    busy[row, column] += below[right] - below[left] - above[right] + above[left]
        for proposal in out[scene]:
            y, x = divmod(busy.argmax(), columns)
            proposal[0], proposal[1] = min(x * stride, width), min(y * stride, height)
            proposal[2], proposal[3] = log_zoom, busy[y, x] / zoom
            for row in range(max(y - int(reach), 0), min(y + int(reach) + 1, rows)):
                for column in range(max(x - int(reach), 0), min(x + int(reach) + 1, columns)):
                    if (row - y) ** 2 + (column - x) ** 2 <= reach * reach:
                        busy[row, column] = 0
    return out
