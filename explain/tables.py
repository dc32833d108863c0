"""The peaks, beats, waves and unreadable tables of a walked block."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from saccade.agent.arrays import Doubles, Ints, sigmoid
from saccade.agent.signals.eye import SignalWalk
from saccade.agent.signals.tips import summits
from saccade.explain.amplitudes import amplitudes_mv
from saccade.explain.intervals import intervals_ms
from saccade.ingest.scene import Lead
from saccade.memory.plan import Plan

_TEXT, _WHOLE, _REAL = pa.large_string(), pa.int64(), pa.float64()
_WHERE = {"record": _TEXT, "lead": _TEXT, "beat": _WHOLE}
WAVES = pa.schema(
    _WHERE
    | {"landmark": _TEXT, "sample": _WHOLE, "seconds": _REAL, "amplitude_mv": _REAL}
    | {"indicator": _TEXT, "confidence": _REAL}
)
BEATS = pa.schema(
    _WHERE
    | {"sample": _WHOLE, "seconds": _REAL, "indicator": _TEXT, "label": _TEXT}
    | dict.fromkeys(["surprise_bits", "anomaly", "rr_ms", "pr_ms", "qrs_ms", "qt_ms"], _REAL)
    | {"qtc_ms": _REAL, "confidence": _REAL, "irregular": pa.bool_()}
)
PEAKS = pa.schema(_WHERE | {"sample": _WHOLE, "seconds": _REAL, "confidence": _REAL})
UNREADABLE = pa.schema(
    {"record": _TEXT, "lead": _TEXT, "start_seconds": _REAL, "stop_seconds": _REAL, "cause": _TEXT}
)


@dataclass(frozen=True)
class Source:
    """What a table calls the recording and its leads."""

    record: str
    leads: Sequence[Lead]

    def place(self, lead: Ints, ticks: Doubles, tick_rate_hz: float) -> dict[str, Any]:
        rates = np.array([each.rate_hz for each in self.leads])[lead]
        ends = np.array([each.samples - 1 for each in self.leads])[lead]
        sample = np.minimum(np.rint(ticks * rates / tick_rate_hz).clip(0), ends)
        return {
            "record": _texts([self.record], lead),
            "lead": _texts([each.name for each in self.leads], lead),
            "sample": sample.astype(np.int64),
            "seconds": (sample / rates).round(4),
        }


def peaks_table(walked: SignalWalk, source: Source) -> pa.Table:
    """Where the roots were first sighted: all that a walk for roots only has."""
    events, window = walked.sight.events, walked.sight.window
    if not len(events):
        return PEAKS.empty_table()
    trace = window.trace
    tips = summits(trace.values, (events.lead * trace.width + events.columns).astype(np.float64))
    columns = source.place(events.lead, window.ticks(tips), walked.state.plan.rate_hz)
    columns["beat"] = walked.first + np.arange(len(events))
    return _table(PEAKS, columns | {"confidence": _confidence(events.evidence)})


def beats_table(walked: SignalWalk, source: Source) -> pa.Table:
    study, state = walked.study, walked.state
    if study is None:
        return BEATS.empty_table()
    found = study.found
    labels, label = np.unique(found.labels.names, return_inverse=True)
    columns = source.place(
        found.done.rows.lead[found.main], found.ticks[found.main, 0], state.plan.rate_hz
    )
    columns |= {
        "beat": walked.first + np.arange(len(found)),
        "indicator": _texts(state.shapes.ids, study.matches.shape),
        "label": _texts([name or None for name in labels.tolist()], label),
        "surprise_bits": study.costs.bits.round(3),
        "anomaly": found.comparison.anomaly.round(3),
        "confidence": _confidence(found.done.verdicts[0][found.main]),
        "irregular": found.labels.irregular,
    }
    columns |= {name: ms.round(1) for name, ms in intervals_ms(found, state.plan).items()}
    return _table(BEATS, columns)


def waves_table(walked: SignalWalk, source: Source) -> pa.Table:
    """By beat, then lead, then time. A landmark that no beat followed has no beat number."""
    found, plan = walked.found, walked.state.plan
    if found is None:
        return WAVES.empty_table()
    order = np.argsort(plan.offsets, kind="stable")
    rows, steps = np.nonzero(found.present[:, order])
    steps = order[steps]
    voters = np.stack([own.voters[:, 0] for own in found.done.own], axis=1)[rows, steps]
    confidence = _confidence(np.stack(found.done.verdicts, axis=1)[rows, steps])
    ticks, beat = found.ticks[rows, steps], walked.first + found.done.rows.event[rows]
    alone = np.zeros(len(rows), np.bool_)
    if len(lone := found.lone):
        at = np.searchsorted(rows, lone.rows, side="right")
        rows, steps = np.insert(rows, at, lone.rows), np.insert(steps, at, lone.step)
        ticks, voters = (
            np.insert(ticks, at, walked.sight.window.ticks(lone.places)),
            np.insert(voters, at, lone.voters),
        )
        confidence = np.insert(confidence, at, (1 - lone.distance**2).round(4))
        beat, alone = np.insert(beat, at, 0), np.insert(alone, at, True)
    leads = found.done.rows.lead[rows]
    firsts = np.cumsum([0] + [len(step.bank.voters) for step in plan.steps])
    columns = source.place(leads, ticks, plan.rate_hz) | {
        "beat": pa.array(beat, mask=alone),
        "landmark": _texts([step.family.name for step in plan.steps], steps),
        "amplitude_mv": amplitudes_mv(walked, source.leads, rows, ticks).round(4),
        "indicator": _voter_ids(plan).take(firsts[steps] + voters),
        "confidence": confidence,
    }
    return _table(WAVES, columns)


def unreadable_table(stretches: Sequence[Mapping[str, Any]], source: Source) -> pa.Table:
    where = {"record": source.record, "lead": "+".join(lead.name for lead in source.leads)}
    return pa.Table.from_pylist([where | dict(stretch) for stretch in stretches], UNREADABLE)


@lru_cache(maxsize=4)
def _voter_ids(plan: Plan) -> pa.Array:
    return pa.array([voter.id for step in plan.steps for voter in step.bank.voters], _TEXT)


def _confidence(log_odds: NDArray[Any]) -> Doubles:
    return sigmoid(log_odds.astype(np.float64)).round(4)


def _texts(names: Sequence[str | None], rows: Ints) -> pa.Array:
    """If there is only one name, every row has it."""
    known = pa.array(names, _TEXT)
    return pa.repeat(known[0], len(rows)) if len(known) == 1 else known.take(rows)


def _table(schema: pa.Schema, columns: Mapping[str, Any]) -> pa.Table:
    """NaN, for what is unknown, becomes empty."""
    arrays = [columns[name] for name in schema.names]
    arrays = [a if isinstance(a, pa.Array) else pa.array(a, from_pandas=True) for a in arrays]
    return pa.Table.from_arrays(arrays, schema=schema)
