"""Telling a text file of samples from prose, without reading all of it."""

import re
from pathlib import Path

PROBED_BYTES = 1 << 16
"""Reaches past the longest preamble that a device writes."""
FEWEST_SAMPLES = 20
"""Prose has a few numbers that stand alone, as in a list, but not this many."""

_NUMERIC_CELL = re.compile(r"""(\w+:)?[\s"'\d.:eE+\N{MINUS SIGN}-]+|(?i: *"?(nan|na|null)"? *)""")
_VALUE = re.compile(r"\d|(?i:na|null)")
_SENTENCE_END = re.compile(r"[^\d]\.$")


def holds_samples(path: Path) -> bool:
    """Whether many cells near either end hold only numbers, even if no reader would accept them."""
    with path.open("rb") as file:
        text = file.read(PROBED_BYTES)
        file.seek(max(path.stat().st_size - PROBED_BYTES, len(text)))
        text += file.read(PROBED_BYTES)
    lines = text.replace(b"\0", b"").decode(errors="replace").splitlines()
    rows = (line for line in lines if not _SENTENCE_END.search(line))
    cells = (cell for row in rows for cell in re.split(r"[,;\t|]", row))
    words = (word for cell in cells if _NUMERIC_CELL.fullmatch(cell) for word in cell.split())
    return sum(bool(_VALUE.search(word)) for word in words) >= FEWEST_SAMPLES
