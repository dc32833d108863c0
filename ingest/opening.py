"""Opening a recording with the reader for its format."""

import os
from collections.abc import Sequence
from pathlib import Path

from saccade.errors import InputError
from saccade.ingest.arrays import read_npy
from saccade.ingest.assembly import assemble, blaming
from saccade.ingest.finding import (
    EDF_SUFFIXES,
    NPY_SUFFIX,
    STANDALONE_SUFFIXES,
    find_recordings,
    is_address,
    locate,
    stem,
)
from saccade.ingest.image_files import is_image
from saccade.ingest.scene import Scene
from saccade.ingest.source import Source
from saccade.ingest.streams import STREAM_SUFFIX, read_stream
from saccade.ingest.wfdb_files import HEADER, is_header


def open_scene(
    path: str | Path, *, rate_hz: float | None = None, leads: Sequence[str | int] = ()
) -> Scene:
    """Opens a file, a WFDB record, or the address of one.

    `rate_hz` is needed if the file states no rate, and must agree if it does. `leads` are names in
    any letter case or indices from 0; the default is every ECG lead. Whatever goes wrong, now or
    while the chunks are read, is an InputError.
    """
    label = str(path)
    with blaming(label.encode(errors="replace").decode()):
        location = locate(label)
        if any("\ud800" <= character <= "\udfff" for character in location):
            raise InputError("its path is not valid UTF-8, so no table could name it; rename it")
        return assemble(
            _read(location),
            name=stem(location),
            label=label,
            location=location,
            rate_hz=rate_hz,
            wanted=leads,
        )


def _read(location: str) -> Source:
    # Readers are imported on use, since their libraries take longer to load than most files.
    path = Path(location)
    if not is_address(location):
        _check_file(path)
    elif Path(path.stem).suffix.lower() in STANDALONE_SUFFIXES:
        raise InputError("only WFDB records are read at an address; download the file first")
    if is_image(path):
        raise InputError("is an image, and this needs a signal")
    if is_header(path):
        from saccade.ingest.wfdb_records import read_wfdb

        return read_wfdb(location)
    if path.suffix.lower() in EDF_SUFFIXES:
        from saccade.ingest.edf import read_edf

        return read_edf(path)
    if path.suffix.lower() == NPY_SUFFIX:
        return read_npy(path)
    if path.suffix == STREAM_SUFFIX:
        return read_stream(path)
    from saccade.ingest.text import read_text

    return read_text(path)


def _check_file(path: Path) -> None:
    if path.is_dir():
        if not os.access(path, os.R_OK):
            raise InputError("the folder may not be read; check its permissions")
        if find_recordings([path])[0][1] != str(path):
            raise InputError("is a folder; give one recording in it")
        kinds = ", ".join((HEADER, *STANDALONE_SUFFIXES))
        raise InputError(f"the folder holds no recordings ({kinds}); check the path")
    if not path.exists():
        raise InputError("no such file or WFDB record; check the path")
    if not path.is_file():
        raise InputError("is a pipe or a device, which cannot be read twice; save it to a file")
    if not path.stat().st_size:
        raise InputError("the file is empty; export the recording again")
