"""Every number that a narrative says, against the walk and the tables."""

import numpy as np
import pytest

import saccade
from saccade.agent.arrays import sigmoid
from saccade.agent.signals.blocks import blocks_of
from saccade.agent.signals.eye import signal_state
from saccade.agent.spawning import Match
from saccade.agent.walk import walk
from saccade.explain.beat_narrative import MOST_CLASSES, MOST_REASONS
from saccade.explain.event_narrative import NOTABLE_BITS
from saccade.explain.memory_narrative import MOST_TOLD as MOST_HELD
from saccade.explain.parse_tree import reasons
from saccade.explain.recording_narrative import MOST_TOLD
from saccade.explain.summary import PAUSE_S, RATE_INTERVALS
from saccade.sources import Choice, one_scene
from tests.explain.conftest import RATE_HZ
from tests.explain.reading import check, sections_of

INTERVALS = ["rr_ms", "pr_ms", "qrs_ms", "qt_ms", "qtc_ms"]


class Truth:
    """A walk and its tables, made without the narratives' code."""

    def __init__(self, samples, memory):
        tables = saccade.annotate(samples, RATE_HZ, memory=memory)
        self.beats, self.waves, self.unreadable = tables.beats, tables.waves, tables.unreadable
        state = signal_state(memory.snapshot())
        self.walks, self.plan = [], state.plan
        for block in blocks_of(one_scene(samples, Choice(RATE_HZ)), self.plan.rate_hz):
            state, walked = walk(state, block)
            self.walks += [walked] if walked.found else []

    def of(self, beat):
        walked = [each for each in self.walks if each.first <= beat][-1]
        event = beat - walked.first
        return walked, walked.found, event, walked.found.main[event]

    def cause(self, beat):
        """The numbers of the test that cost the most."""
        walked, found, event, row = self.of(beat)
        costs, tick = walked.study.costs, 1 / self.plan.rate_hz
        bits = costs.outcome_bits[event] + costs.offset_bits[event]
        step = bits.argmax()
        spawned = Match(walked.study.matches.match[event]) is Match.SPAWNED
        if spawned or costs.shape_bits[event] > bits[step] or not found.present[row, step]:
            return []
        ticks = found.ticks[row]
        offset = (
            ticks[step] - ticks[self.plan.steps[step].parent] if step else found.intervals[event]
        )
        return [offset * tick, costs.expected[event, step, 0] * tick]


def check_beat(told, truth):
    sections, data, plan = sections_of(told), told.data, truth.plan
    beat = truth.beats.iloc[data["beat"]]
    walked, found, event, row = truth.of(beat.beat)
    costs, matches, tick = walked.study.costs, walked.study.matches, 1 / plan.rate_hz
    check([told.prose.title.partition(", lead")[0]], [beat.beat, beat.seconds])
    assert sections["In short"][0].startswith(f"Labelled {beat.label} ")
    check(
        sections.pop("In short"),
        [
            *np.sort(found.labels.evidence[event])[::-1][:MOST_CLASSES],
            *beat[INTERVALS].dropna() / 1000,
            beat.surprise_bits,
            *(truth.cause(beat.beat) if beat.surprise_bits >= NOTABLE_BITS else []),
            beat.anomaly,
        ],
    )

    leads = (found.done.rows.event == event).sum()
    expected = [beat.seconds, beat.confidence, *[leads] * int(leads > 1)]
    if not np.isnan(beat.rr_ms):
        expected += [costs.expected[event, 0, 0] * tick, costs.spread[event, 0] * tick]
        expected += [beat.rr_ms / 1000, costs.offset_bits[event, 0]]
    if matches.expected[event] >= 0 and len(sections["The beat"]) > 3:
        expected += [matches.miss[event], plan.root.settings["outline"]["threshold"]]
    if Match(matches.match[event]) in (Match.SEEN, Match.RECALLED):
        expected.append(matches.distance[event])
    assert beat.indicator in sections["The beat"][-1]
    check(sections.pop("The beat"), [*expected, costs.shape_bits[event]])

    waves = truth.waves[(truth.waves.beat == beat.beat) & (truth.waves.lead == beat.lead)]
    seconds, expected = dict(zip(waves.landmark, waves.seconds, strict=True)), []
    for index, step in enumerate(plan.steps):
        if index and plan.steps[step.parent].family.name in seconds:
            own, start = found.done.own[index], found.ticks[row, step.parent]
            expected += [costs.expected[event, index, 0] * tick]
            expected += [costs.chance[event, index]] * step.searched
            expected += [(walked.sight.window.ticks(own.aimed[row]) - start) * tick]
            if step.family.name in seconds:
                expected += [(found.ticks[row, index] - start) * tick, seconds[step.family.name]]
            elif (verdict := found.done.verdicts[index][row]) <= 0:
                expected += [sigmoid(-verdict)]
            bits = costs.outcome_bits[event, index] + costs.offset_bits[event, index]
            expected += [own.looks[row], bits]
    check(sections.pop("The saccades"), expected)

    # test_evidence.py holds the trees and the attention themselves to the walk.
    verdicts = {s.family.name: v[row] for s, v in zip(plan.steps, found.done.verdicts, strict=True)}
    expected = []
    for decision in data["decisions"]:
        verdict = verdicts.get(decision["about"], found.labels.evidence[event].max())
        strongest = list(reasons(decision["tree"]).values())[:MOST_REASONS]
        holds = verdict > 0 or decision["kind"] == "label"
        parts = [part for lead in decision["tree"]["parts"] for part in lead.get("parts", [])]
        average = sum(part["log_odds"] for part in parts if part["name"] == "an average case")
        expected += [verdict, average, *sorted(strongest, key=lambda each: (each > 0) != holds)]
    shares = sorted((wave["share"] for wave in data["attention"]["waves"]), reverse=True)
    check(sections.pop("The evidence"), expected + shares)
    assert not sections


def test_every_number_of_every_beat(ectopic, memory):
    truth = Truth(ectopic, memory)
    assert truth.beats.label.nunique() > 1 and truth.beats.rr_ms.isna().sum() > 1
    for at in truth.beats.seconds:
        check_beat(saccade.narrate(ectopic, RATE_HZ, at=at, memory=memory), truth)


def test_a_kept_surprise_is_told_as_it_happened(ectopic, memory):
    truth = Truth(ectopic, memory)
    assert saccade.learn(ectopic, RATE_HZ, memory=memory).spawned
    for story in saccade.narrate("signal", memory=memory).data["surprises"]:
        told = saccade.narrate(ectopic, RATE_HZ, at=story["seconds"], memory=memory)
        check_beat(told, truth)


def check_episodes(summary, beats):
    """Each episode is what the beats table shows there."""
    for episode in summary["episodes"]:
        first = (beats.seconds - episode["start_seconds"]).abs().argmin()
        rows = beats.iloc[first : first + episode["beats"]]
        span = rows.seconds.iloc[-1] - rows.seconds.iloc[0]
        assert (rows.seconds.iloc[0], span) == pytest.approx(
            (episode["start_seconds"], episode["seconds"]), abs=0.001
        )
        if episode["kind"] == "run":
            assert set(rows.label) == {episode["label"]}
            assert episode["bpm"] == pytest.approx(60 * (len(rows) - 1) / span, abs=0.1)
        if episode["kind"] == "bigeminy":
            assert set(rows.label[::2]) == {episode["label"]}
        if episode["kind"] == "irregular":
            assert rows.irregular.all()


def when(seconds):
    return [seconds] * (1 + int(seconds >= 3600))  # past an hour, it is said twice


def rhythm_numbers(whole, episodes):
    def longest(kind, by="seconds", label=None):
        found = [each for each in episodes if (each["kind"], each.get("label")) == (kind, label)]
        return max(found, key=lambda each: each[by])

    def lasting(episode):
        return [episode["seconds"], *when(episode["start_seconds"])]

    expected = []
    for label in "VS":
        names = ("beats", "percent", "couplets", "runs", "bigeminy_episodes")
        count, percent, *groups = (whole[f"{label.lower()}_{name}"] for name in names)
        expected += [count, percent / 100, *filter(None, groups)] if count else []
        if groups[1]:
            run = longest("run", "beats", label)
            expected += [whole[f"{label.lower()}_longest_run_beats"], run["bpm"]]
            expected += when(run["start_seconds"])
        if groups[2]:
            expected += lasting(longest("bigeminy", label=label))
    expected += [whole.pauses, PAUSE_S, *lasting(longest("pause"))] if whole.pauses else [PAUSE_S]
    if whole.blocked_p_waves:
        first = min(each["start_seconds"] for each in episodes if each["kind"] == "blocked")
        expected += [whole.blocked_p_waves, *when(first)]
    if whole.irregular_episodes:
        expected += [whole.irregular_percent / 100, whole.irregular_episodes]
        expected += lasting(longest("irregular"))
    return expected


def shape_numbers(beats):
    shapes = sorted(
        (rows for _, rows in beats.groupby("indicator", sort=False)), key=len, reverse=True
    )
    expected = []
    for rows in shapes[:MOST_TOLD]:
        medians = [
            rows[name].median() for name in INTERVALS[1:] if rows[name].notna().mean() >= 0.5
        ]
        expected += [len(rows), *rows.label.value_counts(), *when(rows.seconds.iloc[0])]
        expected += [ms / 1000 for ms in medians]
    rest = shapes[MOST_TOLD:]
    return expected + [len(rest), sum(map(len, rest))] * bool(rest)


def test_every_number_of_a_recording(mitdb, memory):
    """Ectopy, fibrillation, blocked P waves and pauses, over more than an hour, with a gap."""
    samples = np.concatenate([mitdb(name, 1000) for name in ("208", "221", "231", "232")])
    samples[50 * RATE_HZ : 60 * RATE_HZ] = np.nan
    truth, told = Truth(samples, memory), saccade.narrate(samples, RATE_HZ, memory=memory)
    beats, sections, summary = truth.beats, sections_of(told), told.data["summary"]
    whole, *hours = (
        row for _, row in saccade.summarise(samples, RATE_HZ, memory=memory).iterrows()
    )
    assert whole.pauses and whole.irregular_episodes and whole.v_couplets and len(hours) == 2
    check([told.prose.title.partition(", lead")[0]], [len(samples) / RATE_HZ])

    rates = 60_000 / beats.rr_ms.rolling(RATE_INTERVALS).mean()
    lost = truth.unreadable.stop_seconds - truth.unreadable.start_seconds
    check(
        sections.pop("Overview"),
        [
            *(len(beats), whole.readable_percent / 100, 60_000 / beats.rr_ms.mean()),
            *(rates.min(), *when(beats.seconds[rates.idxmin()])),
            *(rates.max(), *when(beats.seconds[rates.idxmax()])),
            *(lost.sum(), len(lost), lost.max()),
            *when(truth.unreadable.start_seconds[lost.idxmax()]),
        ],
    )
    check_episodes(summary, beats)
    check(sections.pop("Rhythm"), rhythm_numbers(whole, summary["episodes"]))
    check(sections.pop("Shapes"), shape_numbers(beats))

    expected = [beats.surprise_bits.sum()]
    for beat in beats.nlargest(MOST_TOLD, "surprise_bits").itertuples():
        expected += [*when(beat.seconds), beat.surprise_bits, *truth.cause(beat.beat)]
    check(sections.pop("Surprises"), expected)

    new = beats[beats.indicator.isin(saccade.learn(samples, RATE_HZ, memory=memory).spawned)]
    known = beats.indicator.nunique() - new.indicator.nunique()
    check(
        sections.pop("What it taught"), [new.indicator.nunique(), known, *when(new.seconds.min())]
    )

    expected = []
    for number, hour in enumerate(hours, 1):
        expected += [number, hour.beats, hour.mean_bpm, hour.lowest_bpm, hour.highest_bpm]
        expected += filter(None, (hour.v_beats, hour.s_beats, hour.readable_percent % 100 / 100))
    check(sections.pop("Hour by hour"), expected)
    assert not sections


def test_every_number_of_the_memory(ectopic, memory):
    saccade.learn(ectopic, RATE_HZ, memory=memory)
    told = saccade.narrate(memory=memory)
    sections, graph, status = sections_of(told), memory.graph(), memory.status()
    nodes = {node.id: node for node in graph.indicators}
    surprises = memory.surprises(memory.recording("signal").id)
    totals = [len(nodes), len(graph.controls), 1, len(ectopic) / RATE_HZ, len(surprises)]
    check(sections.pop("Overview"), [*totals, *status["shapes"].values()])

    def prototypes(key):
        return sum(e.target == key and nodes[e.source].role == "voter" for e in graph.links)

    keys = [each["indicator"] for each in told.data["landmarks"]]
    check(sections.pop("Landmarks"), [n for k in keys for n in (prototypes(k), nodes[k].count)])
    keys = [each["indicator"] for each in told.data["composites"]]
    sizes = [n for key in keys for n in (len(nodes[key].settings["inputs"]), prototypes(key))]
    check(sections.pop("Composites"), sizes)

    shared = [edge for edge in graph.controls if nodes[edge.source].role != "shape"]
    controls = {(nodes[edge.source].name, nodes[edge.target].name): edge for edge in shared}
    expected = []
    for edge in (controls[each["from"], each["to"]] for each in told.data["controls"]):
        held = edge.trials.confirmed / edge.trials.tried
        expected += [edge.offset_ms / 1000, edge.spread_ms / 1000, *[held] * (held < 1)]
        expected += [edge.trials.tried]
    check(sections.pop("Controls"), [*expected, len(graph.controls) - len(shared)])

    fired = {each.indicator for each in memory.firings(memory.recording("signal").id)}
    births = {each.spawned: [each.seconds, each.bits] for each in surprises if each.spawned}
    shapes = sorted(
        (n for n in nodes.values() if n.role == "shape"), key=lambda n: (-n.count, n.id)
    )
    expected = []
    for shape in shapes[:MOST_HELD]:
        expected += [shape.count, *[1] * (shape.id in fired), *births.get(shape.id, [])]
    check(sections.pop("Commonest shapes"), expected)
    check(sections.pop("Latest recordings"), [*totals[3:], len(births)])
    assert not sections


@pytest.mark.parametrize("wrong", [[0.142, 0.89], [-0.143, 0.89], [-0.142], [-0.142, 0.89, 1]])
def test_the_check_itself_notices_a_wrong_number(wrong):
    sentences = ["Expected P_peak 142 ms before shape-84edd9039691 (chance 89%)."]
    check(sentences, [-0.142, 0.89])
    with pytest.raises(AssertionError):
        check(sentences, wrong)
