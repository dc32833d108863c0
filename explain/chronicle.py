"""What is kept of a recording: its compact beat table, and the stretches that could not be read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from saccade.agent.answers import Descriptions, answered, answers_of
from saccade.agent.signals.eye import SignalWalk
from saccade.agent.signals.optics import Stretch
from saccade.ingest.scene import Scene
from saccade.memory.graph import RECORDING_PREFIX, Recording
from saccade.memory.plan import Plan

_MEASURES = ("surprise_bits", "anomaly", "rr_ms", "pr_ms", "qrs_ms", "qt_ms", "qtc_ms")


class Unreadable:
    """Stretches in seconds, joined across blocks."""

    def __init__(self) -> None:
        self.stretches: list[dict[str, Any]] = []

    def add(self, stretches: Sequence[Stretch], rate_hz: float, seconds: float) -> None:
        for stretch in stretches:
            start, stop = (
                round(min(float(tick) / rate_hz, seconds), 4)
                for tick in (stretch.start, stretch.stop)
            )
            last = self.stretches[-1] if self.stretches else None
            if last and last["cause"] == stretch.cause and start <= last["stop_seconds"] + 0.001:
                last["stop_seconds"] = stop
            elif stop > start:
                self.stretches.append(
                    {"start_seconds": start, "stop_seconds": stop, "cause": stretch.cause}
                )


class Chronicle:
    """Compresses each block as it comes, so that a long recording takes little memory."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._bytes = BytesIO()  # it grows in place, and gives up its bytes without a copy
        self._writer: pq.ParquetWriter | None = None
        self._first_beats: dict[str, list[float]] = defaultdict(list)
        """By shape id, the time of the first beat in each block of each group that has it."""

    def add(self, walked: SignalWalk, beats: pa.Table) -> None:
        if not walked.study:
            return
        found, seconds = walked.study.found, beats["seconds"].to_numpy()
        groups, firsts = np.unique(walked.study.matches.shape, return_index=True)
        for group, first in zip(groups.tolist(), seconds[firsts].tolist(), strict=True):
            self._first_beats[walked.state.shapes.ids[group]].append(first)
        lone = np.unique(found.lone.rows, return_counts=True)
        alone = np.zeros(len(found), np.int8)
        alone[found.done.rows.event[lone[0]]] = lone[1].clip(max=127)
        described = found.labels.descriptions
        columns = {name: beats[name] for name in ("sample", "lead", "indicator", "irregular")}
        columns |= {name: beats[name].cast(pa.float32()) for name in _MEASURES}
        columns |= {
            "label": pa.array(found.labels.taught.tolist()),
            "lone_after": alone,
            "description": pa.FixedSizeBinaryArray.from_buffers(
                pa.binary(described.shape[1]), len(described), [None, pa.py_buffer(described)]
            ),
        }
        table = pa.table(columns)
        self._writer = self._writer or pq.ParquetWriter(
            self._bytes,
            table.schema,
            compression="zstd",
            use_dictionary=["lead", "indicator", "label"],
            column_encoding={"sample": "DELTA_BINARY_PACKED"},
            write_statistics=False,
        )
        self._writer.write_table(table)

    def recording(
        self, name: str, subject: str, unreadable: Unreadable, same_signal: Sequence[str]
    ) -> Recording:
        """`same_signal` has the ids of the recordings that share a lead with this one."""
        assert self._writer is not None
        self._writer.close()
        scene = self._scene
        details = {
            "leads": [{"name": lead.name, "rate_hz": lead.rate_hz} for lead in scene.leads],
            "start": scene.start.isoformat() if scene.start else None,
            "unreadable": unreadable.stretches,
            "checksums": scene.checksums,
            "first_beats": dict(self._first_beats),
            "same_signal": list(same_signal),
        }
        key = recording_id(scene)
        table = self._bytes.getvalue()
        return Recording(
            key, name, subject or key, scene.seconds, scene.source or "", details, table
        )


def recording_id(scene: Scene) -> str:
    return f"{RECORDING_PREFIX}{scene.digest[:16]}"


@dataclass(frozen=True, eq=False)
class Beats:
    """A recording's beat table, labelled as the memory's answers now stand."""

    columns: Mapping[str, NDArray[Any]]
    descriptions: Descriptions
    answers: NDArray[np.object_]
    """The id of the answer that labelled each beat, or nothing."""

    @classmethod
    def of(cls, recording: Recording, plan: Plan) -> "Beats":
        texts = ["lead", "indicator", "label"]
        table = pq.ParquetFile(pa.BufferReader(recording.beats), read_dictionary=texts).read()
        table = table.unify_dictionaries().combine_chunks()
        packed = table["description"].chunk(0)
        size = len(table) * packed.type.byte_width
        descriptions = np.frombuffer(packed.buffers()[1], np.int8, size).reshape(len(table), -1)
        names = [name for name in table.column_names if name != "description"]
        columns = {name: table[name].to_numpy() for name in names}
        rates = np.ones(len(table))
        for lead in recording.details["leads"]:
            rates[columns["lead"] == lead["name"]] = lead["rate_hz"]
        columns["seconds"] = seconds = columns["sample"] / rates
        answers = answers_of(plan, recording)
        events = descriptions, seconds, columns["irregular"], columns["indicator"]
        labels, answer = answered(plan, columns["label"], *events, answers)
        ids = np.array([*(node.id for node in answers), ""], object)
        return cls(columns | {"label": labels.astype(object)}, descriptions, ids[answer])

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]

    def __len__(self) -> int:
        return len(self.descriptions)
