"""WFDB annotation files, in and out. The names of ECG waves and beat classes enter here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from saccade.errors import InputError
from saccade.ingest.marks import Landmark, Marks
from saccade.ingest.scene import Scene
from saccade.ingest.wfdb_files import in_any_case, is_header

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
CLASS_SYNONYMS = {
    "N": "normal, sinus",
    "S": "pac, apc, apb, sve, sveb, sves, svpb, psvc, spb, atrial, supraventricular",
    "V": "pvc, vpc, vpb, ve, veb, ves, ventricular",
    "F": "fusion",
    "Q": "unknown, unclassified, unclassifiable",
}
"""What reviewers call the classes. A name that says more than its class, such as `paced`, is
not among them, since the class could not keep what it says."""
COMMENT = '"'
LONGEST_NOTE_BYTES = 255


def class_named(name: str) -> str | None:
    """The AAMI class that a reviewer means by a class, a synonym or a WFDB symbol, if any.

    Letter case counts only where it tells two symbols apart: `E` is V and `e` is N.
    """
    if name.upper() in CLASS_SYMBOLS:
        return name.upper()
    by_synonym = (key for key, names in CLASS_SYNONYMS.items() if name.lower() in names.split(", "))
    return CLASSES.get(name) or CLASSES.get(name.swapcase()) or next(by_synonym, None)


def read_marks(scene: Scene, extension: str | None) -> list[Marks | None]:
    """The marks of each lead: from its own file if there are such files, else from `atr`."""
    if scene.source is None:
        raise InputError(f"{scene.name}: an array has no annotation files; teach from a record")
    source = Path(scene.source)
    if extension is None:
        own = [_annotation_file(source, lead.name.lower()) for lead in scene.leads]
        if any(path.is_file() for path in own):
            return [
                _marks(_read(path), lead.rate_hz, exact=True) if path.is_file() else None
                for path, lead in zip(own, scene.leads, strict=True)
            ]
    extension = (extension or "atr").lstrip(".")
    notes = _read(_annotation_file(source, extension))
    names = [lead.name.lower() for lead in scene.leads]
    marked = names.index(extension.lower()) if extension.lower() in names else 0
    return [
        _marks(notes, lead.rate_hz, exact=index == marked) for index, lead in enumerate(scene.leads)
    ]


def _annotation_file(source: Path, extension: str) -> Path:
    """`night.edf.atr`, as WFDB's tools name it, if that is there, and otherwise `night.atr`."""
    if not is_header(source):
        whole = in_any_case(source.parent / f"{source.name}.{extension}")
        if whole.is_file():
            return whole
    return in_any_case(source.parent / f"{source.stem}.{extension}")


def _read(path: Path) -> Any:
    import wfdb

    if not path.is_file():
        raise InputError(f"{path}: no such annotation file; name its extension with --annotations")
    try:
        return wfdb.read_annotations(path)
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


def encoded_annotations(
    samples: NDArray[np.int64], marks: Sequence[tuple[str, str]], rate_hz: float
) -> bytes:
    """The contents of a WFDB annotation file with these (symbol, note) pairs at their samples."""
    import wfdb

    order = np.argsort(samples, kind="stable")
    notes = {note: _storable(note) for _, note in set(marks)}
    fields: Mapping[str, Any] = {
        "sample_indices": samples[order],
        "symbols": [marks[i][0] for i in order],
        "notes": [notes[marks[i][1]] for i in order],
    }
    # wfdb writes only to a file, and only to one with a plain ASCII name.
    with TemporaryDirectory() as folder:
        path = Path(folder, "record.ann")
        wfdb.write_annotations(path, wfdb.Annotation("record", "ann", fs=rate_hz, **fields))
        return path.read_bytes()


def _storable(note: str) -> str:
    """wfdb stores a character in one byte, so a note beyond Latin-1 is spelled out in UTF-8."""
    if max(note, default="") <= "\xff":
        return note[:LONGEST_NOTE_BYTES]
    whole_characters = note.encode()[:LONGEST_NOTE_BYTES].decode(errors="ignore")
    return whole_characters.encode().decode("latin-1")
