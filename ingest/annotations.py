"""WFDB annotation files, in and out. The names of ECG waves and beat classes enter here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from saccade.errors import InputError
from saccade.ingest.marks import Landmark, Marks
from saccade.ingest.scene import Scene

ROOT = Landmark("QRS_peak")
LANDMARKS = (
    ROOT,
    Landmark("P_peak", ROOT.name, searched=True, side=-1),
    Landmark("T_peak", ROOT.name, searched=True, side=1),
    *(
        Landmark(f"{wave}_{end}", f"{wave}_peak", side=side)
        for wave in ("QRS", "P", "T")
        for end, side in (("on", -1), ("off", 1))
    ),
)
WAVE_SYMBOLS = {"P": "p", "T": "t"}
CLASS_SYMBOLS = {"N": "NLRejB", "S": "SAaJn", "V": "VEr", "F": "F", "Q": "Q/f?"}
"""The beat symbols of each class of ANSI/AAMI EC57. The first is the one that is written."""
CLASSES = {symbol: name for name, symbols in CLASS_SYMBOLS.items() for symbol in symbols}
COMMENT = '"'


def read_marks(scene: Scene, extension: str | None) -> list[Marks | None]:
    """The marks of each lead: from its own file if there are such files, else from `atr`."""
    if scene.source is None:
        raise InputError(f"{scene.name}: an array has no annotation files; teach from a record")
    stem = Path(scene.source)
    stem = stem.with_suffix("") if stem.is_file() else stem
    if extension is None:
        own = [stem.with_name(f"{stem.name}.{lead.name.lower()}") for lead in scene.leads]
        if any(path.is_file() for path in own):
            return [
                _marks(_read(path), lead.rate_hz, exact=True) if path.is_file() else None
                for path, lead in zip(own, scene.leads, strict=True)
            ]
    extension = (extension or "atr").lstrip(".")
    notes = _read(stem.with_name(f"{stem.name}.{extension}"))
    names = [lead.name.lower() for lead in scene.leads]
    marked = names.index(extension.lower()) if extension.lower() in names else 0
    return [
        _marks(notes, lead.rate_hz, exact=index == marked) for index, lead in enumerate(scene.leads)
    ]


def _read(path: Path) -> Any:
    import wfdb

    if not path.is_file():
        raise InputError(f"{path}: no such annotation file; name its extension with --annotations")
    try:
        return wfdb.read_annotations(path.with_suffix(""), annotator=path.suffix[1:])
    except (OSError, ValueError, IndexError) as error:
        raise InputError(f"{path}: not a WFDB annotation file ({error})") from error


def _marks(notes: Any, rate_hz: float, exact: bool) -> Marks:
    seconds = np.asarray(notes.sample_indices) / (notes.fs or rate_hz)
    symbols = ["", *notes.symbols, ""]
    waves = {symbol: wave for wave, symbol in WAVE_SYMBOLS.items()} | dict.fromkeys(CLASSES, "QRS")
    found: dict[str, list[float]] = defaultdict(list)
    for i, symbol in enumerate(notes.symbols):
        if wave := waves.get(symbol):
            found[f"{wave}_peak"].append(seconds[i])
            if symbols[i] == "(":
                found[f"{wave}_on"].append(seconds[i - 1])
            if symbols[i + 2] == ")":
                found[f"{wave}_off"].append(seconds[i + 1])
    delineated = len(found) > 1
    landmarks = LANDMARKS if delineated and exact else (ROOT,)
    starts, stops = (seconds[np.array(notes.symbols) == bracket] for bracket in "[]")
    return Marks(
        landmarks,
        {landmark.name: np.array(found[landmark.name]) for landmark in landmarks},
        # Files that mark waves call every complex N, whatever it is.
        () if delineated else [CLASSES[symbol] for symbol in notes.symbols if symbol in CLASSES],
        ("S",),
        list(zip(starts, [*stops, np.inf], strict=False)),  # ventricular flutter has no beats
        exact,
    )


def symbol_of(landmark: str, label: str) -> tuple[str, str]:
    """The WFDB symbol for a landmark, or for a beat with this label, and a note to go with it."""
    wave, _, point = landmark.rpartition("_")
    if point in ("on", "off"):
        return "(" if point == "on" else ")", ""
    if label:
        return (CLASS_SYMBOLS[label][0], "") if label in CLASS_SYMBOLS else ("Q", label)
    if point == "peak" and wave in WAVE_SYMBOLS:
        return WAVE_SYMBOLS[wave], ""
    return COMMENT, landmark


def write_annotations(
    path: Path, samples: NDArray[np.int64], marks: Sequence[tuple[str, str]], rate_hz: float
) -> None:
    """Write (symbol, note) pairs at their samples."""
    import wfdb

    order = np.argsort(samples, kind="stable")
    fields: Mapping[str, Any] = {
        "sample_indices": samples[order],
        "symbols": [marks[i][0] for i in order],
        "notes": [marks[i][1] for i in order],
    }
    wfdb.write_annotations(path, wfdb.Annotation("record", "ann", fs=rate_hz, **fields))
