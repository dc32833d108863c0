"""The daemon's own copies of uploaded and streamed signals."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO
from uuid import uuid4

import numpy as np

from saccade.daemon.ledger import Job, Ledger
from saccade.errors import InputError
from saccade.ingest import find_recordings
from saccade.ingest.source import CHUNK_SAMPLES
from saccade.ingest.streams import SAMPLE, STREAM_SUFFIX, stream_header
from saccade.memory.files import file_errors, private_folder, replacing, sync_folder
from saccade.sources import Choice

STREAM_FILE = f"stream{STREAM_SUFFIX}"
LONGEST_NAME_BYTES = 200
"""File systems allow 255, and a partial file's name is longer."""


def new_folder(ledger: Ledger) -> Path:
    """Its name is the id of its job."""
    folder = private_folder(private_folder(ledger.inbox) / uuid4().hex[:16])
    sync_folder(ledger.inbox)
    return folder


def accept(ledger: Ledger, files: Mapping[str, IO[bytes]], choice: Choice, subject: str) -> Job:
    """Queue one recording. It is on disk when this returns, and refused if it cannot be opened."""
    for name in files:
        plain = name.isprintable() and Path(name).name == name and "\\" not in name
        if not plain or name[:1] in ("", ".") or len(name.encode()) > LONGEST_NAME_BYTES:
            raise InputError(f"{name[:40]!r} is not a plain file name")
    with file_errors("keep the upload"):
        folder = new_folder(ledger)
        try:
            for name, source in files.items():
                with replacing(folder / name) as file:
                    shutil.copyfileobj(source, file)
            leads = [str(lead) for lead in choice.lead_list]
            name, path = _recording(folder, choice)
            job = Job(folder.name, "upload", "queued", name, path, choice.rate_hz, leads, subject)
            ledger.put(job)
        except BaseException:
            shutil.rmtree(folder)
            raise
    return job


def _recording(folder: Path, choice: Choice) -> tuple[str, str]:
    found = find_recordings(folder.iterdir())
    if len(found) > 1:
        raise InputError(f"an upload is the files of one recording, not of {len(found)}")
    try:
        choice.open(*found[0])
    except InputError as error:
        raise InputError(str(error).replace(f"{folder}/", "")) from error
    return found[0]


def recover(ledger: Ledger) -> None:
    """After a kill: learn what open streams had sent, and drop uploads that were never accepted."""
    for job in ledger.listed(origin="stream"):
        if job.path.endswith(".csv") and job.state in ("waiting", "queued", "unreadable"):
            with suppress(FileNotFoundError, ValueError):  # it is then reported as it is
                _convert_csv_stream(ledger, job)
    cut_off = ledger.listed("waiting", "stream")
    ledger.put(*(replace(job, state="queued", cause="") for job in cut_off))
    ledger.drop(*(each.name for each in ledger.inbox.glob("*") if not ledger.get(each.name)))


def _convert_csv_stream(ledger: Ledger, job: Job) -> None:
    """Release 0.1.0 kept streams as CSV, and could not read all of them back. Queue one anew."""
    assert job.fs is not None
    old = Path(job.path)
    new = old.with_name(STREAM_FILE)
    with old.open("rb") as rows, replacing(new) as file:
        file.write(stream_header(job.fs, job.leads, "mV" if b" (mV)" in rows.readline() else ""))
        while lines := [row for row in islice(rows, CHUNK_SAMPLES) if row.endswith(b"\n")]:
            file.write(np.loadtxt(lines, SAMPLE, delimiter=",").tobytes())
    ledger.put(replace(job, state="queued", cause="", path=str(new)))
    old.unlink()


def trim(ledger: Ledger, most_bytes: float) -> None:
    """Delete the oldest signals that are done with. What was learned from them stays."""
    kept = []
    for folder in list(ledger.inbox.glob("*")):
        with suppress(FileNotFoundError):  # it is arriving, or being refused or forgotten
            size = sum(file.stat().st_size for file in folder.iterdir())
            kept.append((folder.stat().st_mtime, folder.name, size))
    excess = sum(size for *_, size in kept) - most_bytes
    for _, key, size in sorted(kept):
        if excess > 0 and (job := ledger.get(key)) and job.state not in ("waiting", "queued"):
            ledger.drop(key)
            excess -= size
