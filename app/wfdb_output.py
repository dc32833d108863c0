"""A recording's beats and waves as WFDB annotation files."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from saccade.ingest import Lead
from saccade.ingest.annotations import symbol_of, write_annotations
from saccade.outputs import Spool

BEATS_EXTENSION = "saccade"


def write_wfdb(
    folder: Path, record: str, leads: Sequence[Lead], root: str, spool: Spool, each_lead: bool
) -> None:
    """`RECORD.saccade` has the beats, and `RECORD.saccade_LEAD` that lead's waves and beats."""
    beats = _frame(spool.batches("beats"), ["lead", "beat", "sample", "label"])
    waves = _frame(spool.batches("waves"), ["lead", "beat", "sample", "landmark"])
    if beats is None or waves is None:
        return
    stem = re.sub(r"[/\\]", "_", record)
    beats["label"] = beats["label"].fillna("Q")
    rates = {lead.name: lead.rate_hz for lead in leads}
    first = beats[beats["lead"] == beats["lead"].iloc[0]] if each_lead else beats
    samples = np.rint(first["sample"] * leads[0].rate_hz / first["lead"].map(rates)).to_numpy(
        np.int64
    )
    marks = [symbol_of(root, label) for label in first["label"]]
    write_annotations(folder / f"{stem}.{BEATS_EXTENSION}", samples, marks, leads[0].rate_hz)

    keys = ["lead", "beat"] if each_lead else ["beat"]
    waves = waves.merge(beats[[*keys, "label"]], "left", keys)
    waves["label"] = waves["label"].where(waves["landmark"] == root, "")
    for name, rows in waves.groupby("lead"):
        marks = [symbol_of(*pair) for pair in zip(rows["landmark"], rows["label"], strict=True)]
        extension = f"{BEATS_EXTENSION}_{re.sub(r'[^a-z0-9]', '_', name.lower())}"
        write_annotations(
            folder / f"{stem}.{extension}", rows["sample"].to_numpy(), marks, rates[name]
        )


def _frame(batches: Iterable[pa.RecordBatch], columns: list[str]) -> pd.DataFrame | None:
    parts = [batch.select(columns) for batch in batches if len(batch)]
    return pa.Table.from_batches(parts).to_pandas() if parts else None
