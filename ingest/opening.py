"""Opening a recording with the reader for its format."""

from collections.abc import Sequence
from pathlib import Path

from saccade.errors import InputError
from saccade.ingest.arrays import read_npy
from saccade.ingest.assembly import assemble, blaming
from saccade.ingest.finding import HEADER, is_address, locate, stem
from saccade.ingest.scene import Scene
from saccade.ingest.source import Source


def open_scene(
    path: str | Path, *, rate_hz: float | None = None, leads: Sequence[str | int] = ()
) -> Scene:
    """Opens a file, a WFDB record, or the address of one.

    `rate_hz` is needed if the file states no rate, and must agree if it does. `leads` are names in
    any letter case or indices from 0; the default is every ECG lead. Whatever goes wrong, now or
    while the chunks are read, is an InputError.
    """
    label = str(path)
    with blaming(label):
        location = locate(label)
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
    if is_address(location) or (path.suffix == HEADER and path.is_file()):
        from saccade.ingest.wfdb_records import read_wfdb

        return read_wfdb(location.removesuffix(HEADER))
    if not path.exists():
        raise InputError("no such file or WFDB record; check the path")
    if path.suffix.lower() == ".npy":
        return read_npy(path)
    raise InputError("not a recording; give a WFDB record or a .npy file")
