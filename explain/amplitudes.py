"""The height of each landmark, in the recording's own samples."""

from collections.abc import Sequence

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.signals.eye import SignalWalk
from saccade.ingest.scene import Lead


def amplitudes_mv(walked: SignalWalk, known: Sequence[Lead], rows: Ints, ticks: Doubles) -> Doubles:
    """The signal at these ticks, above its level just before the root of each row sets in."""
    found, plan = walked.found, walked.state.plan
    assert found is not None
    onsets = [i for i, s in enumerate(plan.steps) if s.parent == 0 and not s.searched and s.aim < 0]
    rest = found.ticks[rows, onsets[0]] - 2 if onsets else found.ticks[rows, 0] - 20
    leads = found.done.rows.lead[rows]
    heights = np.full(len(rows), np.nan)
    for lead, piece in enumerate(walked.block.pieces):
        if known[lead].calibrated:
            per_tick = piece.rate_hz / plan.rate_hz
            own = np.flatnonzero(leads == lead)
            _rise(piece.samples, piece.first_sample, per_tick, own, ticks, rest, heights)
    return heights


@compiled
def _rise(
    samples: Floats,
    first: int,
    per_tick: float,
    own: Ints,
    ticks: Doubles,
    rest: Doubles,
    out: Doubles,
) -> None:
    last = len(samples) - 1
    for row in own:
        calm, level = round(rest[row] * per_tick) - first, 0.0
        for tick in range(-2, 3):
            level += samples[min(max(calm + round(tick * per_tick), 0), last)] / 5
        out[row] = samples[min(max(round(ticks[row] * per_tick) - first, 0), last)] - level
