"""The ECG intervals of each beat, from the landmarks of these names if the memory has them."""

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.agent.signals.cycles import Cycles
from saccade.memory.plan import Plan

SPANS = {
    "pr_ms": ("P_on", "QRS_on"),
    "qrs_ms": ("QRS_on", "QRS_off"),
    "qt_ms": ("QRS_on", "T_off"),
}
STRAY_MS = {"P_on": 30, "QRS_on": 25, "QRS_off": 25, "T_off": 40}
"""A lead counts towards a global onset or offset up to this far from the leads' median."""


def intervals_ms(found: Cycles, plan: Plan) -> dict[str, Doubles]:
    """With several leads, from the earliest onset to the latest offset. QTc is Bazett's."""
    edges = {name: _global_ms(found, plan, name) for name in STRAY_MS}
    intervals = {name: edges[stop] - edges[start] for name, (start, stop) in SPANS.items()}
    intervals["rr_ms"] = found.intervals * 1000 / plan.rate_hz
    intervals["qtc_ms"] = intervals["qt_ms"] / np.sqrt(intervals["rr_ms"] / 1000)
    return intervals


def _global_ms(found: Cycles, plan: Plan, name: str) -> Doubles:
    step = next((i for i, step in enumerate(plan.steps) if step.family.name == name), None)
    if step is None:
        return np.full(len(found), np.nan)
    ms = np.where(found.present[:, step], found.ticks[:, step] * 1000 / plan.rate_hz, np.nan)
    rows = found.done.rows
    if len(ms) == len(found):
        return ms
    side = -1 if name.endswith("_on") else 1
    by_lead = np.full((len(found), rows.lead.max() + 1), np.nan)
    by_lead[rows.event, rows.lead] = side * ms
    by_lead.sort(axis=1)
    events, count = np.arange(len(found)), np.isfinite(by_lead).sum(axis=1)
    outermost, median = by_lead[events, count - 1], by_lead[events, (count - 1) // 2]
    return side * np.minimum(outermost, median + STRAY_MS[name])  # type: ignore[no-any-return]
