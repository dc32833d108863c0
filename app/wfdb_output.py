"""A recording's beats and waves as WFDB annotation files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from saccade.destinations import Destinations
from saccade.errors import InputError
from saccade.ingest import Lead
from saccade.ingest.annotations import encoded_annotations, symbol_of
from saccade.ingest.finding import EDF_SUFFIXES
from saccade.outputs import Spool

BEATS_EXTENSION = "saccade"
LONGEST_FILE_NAME_BYTES = 255
LONGEST_LEAD = 40
"""Characters of a lead's name that an extension keeps."""


class WfdbFolder:
    """The annotation files of one batch. `root` names the landmark that stands for a beat."""

    def __init__(
        self, folder: Path, destinations: Destinations, root: str, each_lead: bool
    ) -> None:
        self._folder, self._destinations = folder, destinations
        self._root, self._each_lead = root, each_lead
        self._stems: set[str] = set()

    def add(self, record: str, source: str, leads: Sequence[Lead], spool: Spool) -> None:
        """Write `RECORD.saccade` with the beats, and `RECORD.saccade_LEAD` with a lead's waves.

        WFDB's tools take an EDF file's whole name for its record, so it gets each file under that
        name too.
        """
        contents = dict(_annotations(leads, self._root, spool, self._each_lead))
        stem, suffix = re.sub(r"[/\\]", "_", record), Path(source).suffix
        room = LONGEST_FILE_NAME_BYTES - 1 - max(map(len, contents), default=0)
        stems = [stem, stem + suffix] if suffix.lower() in EDF_SUFFIXES else [stem]
        stems = [_shortened(each, room) for each in stems]
        if taken := self._stems.intersection(map(str.casefold, stems)):
            raise InputError(f"another recording's WFDB files are named {min(taken)}: rename one")
        files = {
            self._folder / f"{each}.{extension}": content
            for each in stems
            for extension, content in contents.items()
        }
        for path in files:
            self._destinations.check(path, "WFDB annotation file")
        self._stems.update(map(str.casefold, stems))
        for path, content in files.items():
            with self._destinations.writing(path, "WFDB annotation file") as file:
                file.write(content)


def _annotations(
    leads: Sequence[Lead], root: str, spool: Spool, each_lead: bool
) -> Iterator[tuple[str, bytes]]:
    """The extension and the contents of each file."""
    beats = _frame(spool.batches("beats"), ["lead", "beat", "sample", "label"])
    waves = _frame(spool.batches("waves"), ["lead", "beat", "sample", "landmark"])
    if beats is None or waves is None:
        return
    beats["label"] = beats["label"].fillna("Q")
    rates = {lead.name: lead.rate_hz for lead in leads}
    first = beats[beats["lead"] == beats["lead"].iloc[0]] if each_lead else beats
    samples = np.rint(first["sample"] * leads[0].rate_hz / first["lead"].map(rates))
    marks = [symbol_of(root, label) for label in first["label"]]
    yield BEATS_EXTENSION, encoded_annotations(samples.to_numpy(np.int64), marks, leads[0].rate_hz)

    keys = ["lead", "beat"] if each_lead else ["beat"]
    waves = waves.merge(beats[[*keys, "label"]], "left", keys)
    waves["label"] = waves["label"].where(waves["landmark"] == root, "")
    extensions = _extensions(leads)
    for name, rows in waves.groupby("lead"):
        marks = [symbol_of(*pair) for pair in zip(rows["landmark"], rows["label"], strict=True)]
        yield extensions[name], encoded_annotations(rows["sample"].to_numpy(), marks, rates[name])


def _extensions(leads: Sequence[Lead]) -> dict[str, str]:
    """By lead's name. One that would repeat an earlier one gets its lead's index."""
    extensions: dict[str, str] = {}
    for index, lead in enumerate(leads):
        extension = (
            f"{BEATS_EXTENSION}_{re.sub('[^a-z0-9]', '_', lead.name.lower())[:LONGEST_LEAD]}"
        )
        while extension in extensions.values():
            extension += f"_{index}"
        extensions[lead.name] = extension
    return extensions


def _shortened(stem: str, most_bytes: int) -> str:
    """A stem that is too long ends in a hash of the whole, so that it stays distinct."""
    encoded = stem.encode()
    if len(encoded) <= most_bytes:
        return stem
    ending = f"-{sha256(encoded).hexdigest()[:8]}"
    return encoded[: most_bytes - len(ending)].decode(errors="ignore") + ending


def _frame(batches: Iterable[pa.RecordBatch], columns: list[str]) -> pd.DataFrame | None:
    parts = [batch.select(columns) for batch in batches if len(batch)]
    return pa.Table.from_batches(parts).to_pandas() if parts else None
