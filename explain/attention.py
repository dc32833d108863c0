"""Where a beat's decisions drew their evidence from, at three levels that each sum to 1."""

from collections.abc import Sequence

import numpy as np

from saccade.agent.arrays import Doubles, Ints
from saccade.explain.parse_tree import BETWEEN, Data, Decision, Wave, by_wave, reasons

DIGITS = 7
"""Hundreds of shares, so rounded, still sum to 1 within a hundred thousandth."""


def heat(decisions: Sequence[Decision]) -> tuple[Ints, Doubles]:
    """By tick: the log odds that the signal there moved, for or against, over all leads."""
    trees = [each.tree.times(1 / each.gain) for each in decisions]
    cells = [part.cells for tree in trees for part in tree.descendants() if part.cells]
    spans = np.concatenate([each.spans for each in cells])
    ticks = np.arange(spans.min(), spans.max())
    return ticks, np.sum([each.along(ticks, signed=False) for each in cells], axis=0)


def attention_of(decisions: Sequence[Decision], waves: Sequence[Wave], rate_hz: float) -> Data:
    def span(parts: Sequence[Wave]) -> Data:
        start, stop = min(wave.start for wave in parts), max(wave.stop for wave in parts)
        return {
            "start_seconds": round(start / rate_hz, 4),
            "stop_seconds": round(stop / rate_hz, 4),
        }

    ticks, moved = heat(decisions)
    shares = moved / moved.sum()
    under = by_wave(shares, ticks, waves)
    weighed = np.array(
        [sum(map(abs, reasons(each.tree.data()).values())) / each.gain for each in decisions]
    )
    return {
        "cells": {
            "start_seconds": round(float(ticks[0]) / rate_hz, 4),
            "step_seconds": 1 / rate_hz,
            "shares": shares.round(DIGITS).tolist(),
        },
        "waves": [
            {"name": wave.name, "share": round(under[wave.name], DIGITS)} | span([wave])
            for wave in sorted(waves, key=lambda wave: wave.start)
        ]
        + [{"name": BETWEEN, "share": round(under[BETWEEN], DIGITS)}],
        "composites": [
            {"name": each.tree.name, "share": round(float(share), DIGITS)} | span(each.waves)
            for each, share in zip(decisions, weighed / weighed.sum(), strict=True)
        ],
    }
