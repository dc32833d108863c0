"""Parse trees and attention, against the walk that they open."""

import numpy as np
import pytest

import saccade
from benchmarks import explanations
from saccade.agent.arrays import sigmoid
from saccade.agent.signals.weighing import SWAY
from saccade.case import Case
from saccade.explain.attention import attention_of
from saccade.explain.evidence import UNEXPLAINED, decisions_of
from saccade.explain.pictures.tree import rows_of
from saccade.sources import Choice
from tests.explain.conftest import RATE_HZ

UNCAPPED = 3.5
"""Log odds that no cap of the agent's touches."""


@pytest.fixture(params=["one lead", "two leads", "twelve leads", "discovered"])
def walk(request, ectopic, data, memory):
    """Its beats, opened, and its tables."""
    signal, rate_hz = ectopic[:, : 1 if request.param == "one lead" else 2], RATE_HZ
    if request.param == "twelve leads":
        signal, rate_hz = data / "ludb" / "1", None
    if request.param == "discovered":
        signal, memory = request.getfixturevalue("pointed")
    beats = Case.of(signal, Choice(rate_hz), "", memory).replay.beats((0, 30))
    assert len(beats) > 5
    return beats, saccade.annotate(signal, rate_hz, memory=memory)


def test_parts_add_up_to_the_confidence_in_the_tables(walk):
    beats, tables = walk
    for beat in beats:
        row = tables.beats.iloc[beat.event]
        waves = tables.waves[(tables.waves.beat == row.beat) & (tables.waves.lead == row.lead)]
        confidence = dict(zip(waves.landmark, waves.confidence, strict=True))
        for decision in decisions_of(beat):
            leaves = [part.log_odds for part in decision.tree.descendants() if not part.parts]
            assert sum(leaves) == pytest.approx(decision.tree.log_odds, abs=0.01)
            if decision.kind == "label":
                assert decision.about == row.label
            elif decision.about in confidence:
                assert sigmoid(sum(leaves)) == pytest.approx(confidence[decision.about], abs=0.003)


def test_the_votes_leave_nothing_of_a_verdict_unexplained(walk):
    """Limits take up whatever is left over, so they must be nil wherever no cap applies."""
    for beat in walk[0]:
        for decision in decisions_of(beat):
            assert UNEXPLAINED not in [part.name for part in decision.tree.parts]
            for lead in decision.tree.parts:
                for part in lead.parts:
                    if any(each.kind == "limit" for each in part.parts):
                        voted = sum(voter.weight * voter.log_odds for voter in part.voters)
                        assert abs(voted) > (UNCAPPED if lead.voters else SWAY - 0.01)


def test_each_glimpse_is_the_vote_that_the_walk_took(walk):
    for beat in walk[0]:
        fixations = {each["landmark"]: each for each in beat.story()["fixations"][1:]}
        for decision in decisions_of(beat):
            if fixation := fixations.get(decision.about):
                parts = decision.tree.parts[0].parts
                own = next(part for part in parts if part.name == f"glimpse of {decision.about}")
                for voter, vote in zip(own.voters, fixation["votes"], strict=True):
                    assert voter.indicator == vote["indicator"]
                    assert voter.log_odds == pytest.approx(vote["log_odds"], abs=0.01)


def test_the_drawn_tree_adds_up_too(walk):
    for decision in decisions_of(walk[0][3]):
        rows = list(rows_of(decision.tree.data()))
        depths = [depth for depth, _ in rows]
        ends = [row for row, after in zip(rows, [*depths[1:], 0], strict=True) if after <= row[0]]
        assert sum(p["log_odds"] for _, p in ends) == pytest.approx(
            decision.tree.log_odds, abs=0.02
        )


def test_each_level_of_attention_sums_to_one(walk):
    for beat in walk[0]:
        maps = attention_of(decisions_of(beat), list(beat.waves.values()), beat.plan.rate_hz)
        coarse = ([each["share"] for each in maps[level]] for level in ("waves", "composites"))
        for shares in (maps["cells"]["shares"], *coarse):
            assert min(shares) >= 0
            assert sum(shares) == pytest.approx(1, abs=1e-4)


def test_an_early_beat_disagrees_with_the_control_that_timed_it(mitdb, memory):
    samples = mitdb("119", 60)
    beats = saccade.annotate(samples, RATE_HZ, memory=memory).beats.iloc[10:]
    agreement = [
        saccade.narrate(samples, RATE_HZ, at=at, memory=memory).data["decisions"][0]["positions"][0]
        for at in (beats.seconds[beats.rr_ms.idxmin()], beats.seconds[beats.surprise_bits.idxmin()])
    ]
    assert agreement[0]["agreement"] < 0.1 < 0.5 < agreement[1]["agreement"]


def test_random_blanking_takes_stretches_of_the_same_lengths():
    random = np.random.default_rng(0)
    top = explanations.most_attended(np.convolve(random.random(1000), np.ones(30), "same"))
    moved = explanations.scattered(top, random)
    lengths = (sorted(np.diff(explanations.runs_of(each)).ravel()) for each in (top, moved))
    assert next(lengths) == next(lengths)
    assert top.sum() == 100 and (moved != top).any()


def test_attention_is_faithful(data, memory):
    records = [data / "ludb" / name for name in (data / "ludb" / "TEST").read_text().split()]
    shares = explanations.faithfulness(records[::4], memory, each_lead=False)
    assert shares.loc["ratio", "any"] >= 3
