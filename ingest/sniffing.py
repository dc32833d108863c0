"""Telling a text file of samples from prose, by its beginning."""

import re
from pathlib import Path

BEGINNING_BYTES = 1 << 16
"""Reaches past the longest preamble that a device writes."""
FEWEST_SAMPLES = 20
"""Prose has a few numbers that stand alone, as in a list, but not this many."""

_NUMERIC_CELL = re.compile(r"""(\w+:)?[\s"'\d.:eE+\N{MINUS SIGN}-]+""")
_SENTENCE_END = re.compile(r"[^\d]\.$")


def beginning_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(BEGINNING_BYTES)


def holds_samples(beginning: bytes) -> bool:
    """Whether many cells of this text hold only numbers, even if no reader would accept them."""
    lines = beginning.replace(b"\0", b"").decode(errors="replace").splitlines()
    rows = (line for line in lines if not _SENTENCE_END.search(line))
    cells = (cell for row in rows for cell in re.split(r"[,;\t|]", row))
    words = (word for cell in cells if _NUMERIC_CELL.fullmatch(cell) for word in cell.split())
    return sum(any(map(str.isdigit, word)) for word in words) >= FEWEST_SAMPLES
