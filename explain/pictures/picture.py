"""A finished picture, and the forms that it can take."""

from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from saccade.errors import InputError

Spec = dict[str, Any]
PIXELS_A_POINT = 2
"""Sharp on dense screens, and about 300 dots an inch across a page."""
_CONFIG = {
    "font": "Liberation Sans, Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {"grid": False, "labelColor": "#5b6572", "titleColor": "#5b6572"}
    | {"titleFontWeight": "normal", "domainColor": "#b9c0c9", "tickColor": "#b9c0c9"},
    "title": {"anchor": "start", "frame": "group", "fontSize": 13, "color": "#1b2430"}
    | {"subtitleColor": "#5b6572", "subtitleFontSize": 11, "subtitleLineHeight": 14},
}


@dataclass(frozen=True)
class Picture:
    """Shows itself in a notebook. `spec` is Vega-Lite, with its data inside."""

    spec: Spec
    write: Callable[[Path, bytes], object] = field(default=Path.write_bytes, compare=False)
    """How `save` writes a file. `plot` gives one that knows what must not be written over."""

    @classmethod
    def of(cls, chart: Spec, description: str) -> "Picture":
        """`description` is what a screen reader says of it."""
        return cls(chart | {"config": _CONFIG, "background": "white", "description": description})

    def svg(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.spec, allowed_base_urls=[])

    def png(self, scale: float = PIXELS_A_POINT) -> bytes:
        import vl_convert

        return vl_convert.svg_to_png(self.svg(), scale)

    def encoded(self, suffix: str) -> bytes:
        """As the contents of a file with this extension."""
        import vl_convert

        match suffix.lower():
            case ".png":
                return self.png()
            case ".svg":
                return self.svg().encode()
            case ".pdf":
                return vl_convert.svg_to_pdf(self.svg())
        raise InputError(f"a picture is saved as .png, .svg or .pdf, not as {suffix!r}")

    def save(self, path: str | PathLike[str]) -> None:
        """As PNG, SVG or PDF, by the extension."""
        self.write(Path(path), self.encoded(Path(path).suffix))

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Picture: {self.spec['description']}>"
