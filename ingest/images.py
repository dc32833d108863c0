"""PNG and JPEG files as scenes: how far each pixel stands out from the background."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from saccade.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_PIXELS = 40_000_000
LONGEST_SIDE = 1024
"""A larger image is looked at reduced. Places are still given in the file's own pixels."""
FAINT = 8
"""Of 255. A pixel this near the background, beyond the noise, shows nothing."""
_TOO_LARGE = f"the image has more than {MOST_PIXELS:,} pixels; reduce or crop it"


@dataclass(frozen=True, eq=False)
class ImageScene:
    name: str
    source: str
    """The file; empty for an array."""
    ink: NDArray[np.uint8]
    """0 on the background, and 255 where the image differs from it most."""
    step: int = 1
    """The file's pixels to one of `ink`."""

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of `ink`."""
        return self.ink.shape[1], self.ink.shape[0]


def open_image(path: str | Path, name: str | None = None) -> ImageScene:
    """Whatever goes wrong is an InputError."""
    source = str(Path(path).absolute())
    if source.encode(errors="replace").decode() != source:
        raise InputError(f"{source!r}: the name is not valid Unicode text; rename it")
    image, step = _load(path)
    ink = _ink(np.asarray(image))
    return ImageScene(name or Path(path).name, source, ink, step)


def _load(path: str | Path) -> tuple["Image", int]:
    """Upright, reduced and in eight bits a channel; and by how much it was reduced."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        if not Path(path).is_file():
            raise InputError(f"{path}: no such image; check the path")
        with (
            warnings.catch_warnings(action="ignore"),  # of sizes and metadata
            Image.open(path, formats=("PNG", "JPEG")) as opened,
        ):
            if opened.width * opened.height > MOST_PIXELS:
                raise InputError(f"{path}: {_TOO_LARGE}")
            return _reduced(ImageOps.exif_transpose(opened))
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: {_TOO_LARGE}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: is not a PNG or JPEG image, or is damaged") from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"the image is damaged ({error})"
        raise InputError(f"{path}: {cause}") from error


def array_image(pixels: ArrayLike, name: str = "image") -> ImageScene:
    """Rows by columns, with up to four channels last; in any range of values."""
    from PIL import Image

    values = np.asarray(pixels)
    channels = values.shape[2] if values.ndim == 3 else 1
    if values.dtype.kind not in "biuf" or values.ndim not in (2, 3) or not 0 < channels <= 4:
        raise InputError("an image is an array of numbers: rows, columns and up to 4 channels")
    if values.size > MOST_PIXELS * channels:
        raise InputError(_TOO_LARGE)
    if not values.size or not np.isfinite(values).all():
        raise InputError("the image is empty, or has values that are not finite")
    values = values if values.dtype == np.uint8 else _in_eight_bits(values)
    image, step = _reduced(Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values))
    return ImageScene(name, "", _ink(np.asarray(image)), step)


def _in_eight_bits(values: NDArray[Any]) -> NDArray[np.uint8]:
    levels = values.astype(np.float32) - np.float32(values.min())
    return np.asarray(np.rint(levels * (255 / (levels.max() or 1))), np.uint8)


def _reduced(image: "Image") -> tuple["Image", int]:
    from PIL import Image

    if image.mode.startswith("I"):
        image = Image.fromarray(_in_eight_bits(np.asarray(image)))
    elif image.has_transparency_data:
        image = image.convert("RGBA").convert("RGBa")  # the colour of the unseen must not count
    elif image.mode != "L":
        image = image.convert("RGB")
    step = -(-max(image.size) // LONGEST_SIDE)
    return image.reduce(step) if step > 1 else image, step


def _ink(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The rim of the image gives the background's colour, and its noise."""
    values = pixels.reshape(*pixels.shape[:2], -1).astype(np.int16)
    apart = np.abs(values - _median_of_rim(values)).max(axis=2)
    ink = np.maximum(apart - 3 * _median_of_rim(apart), 0)
    peak = int(ink.max())
    return np.asarray(np.rint(ink * np.float32(255 / peak if peak > FAINT else 0)), np.uint8)


def _median_of_rim(values: NDArray[Any]) -> NDArray[Any]:
    rim = np.sort(np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]]), axis=0)
    return np.asarray(rim[len(rim) // 2])
