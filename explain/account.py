"""A recording's story as plain data: its summary, its shapes and what surprised the agent."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from saccade.explain.chronicle import Beats
from saccade.explain.phrases import INTERVAL_NAMES
from saccade.explain.summary import summarise
from saccade.memory.graph import Recording, Surprise
from saccade.memory.plan import Plan

Account = dict[str, Any]
INTERVALS = [name for name in INTERVAL_NAMES if name != "rr_ms"]


def account_of(
    recording: Recording, surprises: Sequence[Surprise], plan: Plan, learned: bool
) -> Account:
    """`learned` says whether the memory holds the recording, or the walk was only a reading."""
    beats = Beats.of(recording, plan)
    spawned = {surprise.spawned for surprise in surprises}
    ids, shape = np.unique(beats["indicator"].astype(str), return_inverse=True)
    shapes = [
        _shape(beats, str(key), np.flatnonzero(shape == row), key in spawned)
        for row, key in enumerate(ids)
    ]
    return {
        "record": recording.name,
        "id": recording.id,
        "subject": recording.subject,
        "learned": learned,
        "start": recording.details["start"],
        "leads": [lead["name"] for lead in recording.details["leads"]],
        "summary": summarise(recording, beats),
        "unreadable": recording.details["unreadable"],
        "shapes": sorted(shapes, key=lambda each: (-each["beats"], each["first_seconds"])),
        "discovered": [s.family.name for s in plan.steps if s.family.source == recording.id],
        "surprise_bits": round(float(beats["surprise_bits"].sum(dtype=np.float64)), 1),
        "surprises": [dict(each.story) for each in sorted(surprises, key=lambda each: -each.bits)],
    }


def _shape(beats: Beats, key: str, rows: Any, spawned: bool) -> Account:
    shape = {
        "indicator": key,
        "beats": len(rows),
        "spawned": spawned,
        "first_seconds": round(float(beats["seconds"][rows[0]]), 3),
        "labels": dict(
            Counter(name for name in beats["label"][rows].tolist() if name).most_common()
        ),
    }
    for name in INTERVALS:
        values = beats[name][rows]
        known = values[~np.isnan(values)]
        # An interval that most of the beats lack does not describe the shape.
        shape[name] = round(float(np.median(known))) if 2 * len(known) >= len(rows) else None
    return shape
