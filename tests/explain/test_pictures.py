from xml.etree import ElementTree

import numpy as np
import pytest

import saccade
from saccade.agent.signals.retina import retina_of
from saccade.agent.signals.trace import TILE, Trace
from saccade.case import Case
from saccade.explain.excerpts import Excerpt, excerpts_of
from saccade.explain.pictures.paper import MOST_POINTS, trace
from saccade.explain.reconstruction import prototypes_of, rebuild
from saccade.explain.waveforms import glimpsed, modes
from saccade.ingest.scene import Lead
from saccade.memory.plan import plan_of
from saccade.sources import Choice
from tests.explain.conftest import HOSTILE, RATE_HZ, run


def words_in(picture):
    texts = ElementTree.fromstring(picture.svg()).iter("{http://www.w3.org/2000/svg}text")
    return " ".join("".join(each.itertext()) for each in texts)


@pytest.mark.parametrize(
    ("view", "at", "word"),
    [
        ("timeline", None, "unreadable"),
        ("shapes", None, "mode 1"),
        ("strip", 31, "unreadable: gap"),
        ("reconstruction", 31, "The residual"),
        ("scan-path", 29.5, "QRS_on"),
        ("attention", 29.5, "composites"),
        ("parse-tree", 29.5, "among voters"),
    ],
)
def test_each_view_draws_beside_a_gap(ectopic, memory, view, at, word):
    picture = saccade.plot(ectopic, RATE_HZ, view=view, at=at, unit="mV", memory=memory)
    assert word in words_in(picture)


def test_the_scan_path_marks_what_was_not_found(mitdb, memory):
    samples = mitdb("221", 60)
    beats = saccade.annotate(samples, RATE_HZ, memory=memory).beats
    at = beats.seconds[beats.pr_ms.isna()].iloc[5]
    assert "no P_peak" in words_in(saccade.plot(samples, RATE_HZ, at=at, memory=memory))


def test_the_gallery_draws_what_was_taught_discovered_and_spawned(pointed):
    memory = pointed[1]
    held = saccade.narrate(memory=memory).data
    names = [each["name"] for each in held["landmarks"] + held["composites"]]
    graph = words_in(saccade.plot(memory=memory))
    assert all(name in graph for name in names)
    assert graph.count("±") == 2 * len(held["controls"])  # each caption lies on its halo
    for view in (*names, held["shapes"][-1]["indicator"]):
        assert view in words_in(saccade.plot(view=view, memory=memory))


def test_a_name_stays_text_in_svg(ectopic, memory):
    assert HOSTILE in words_in(saccade.plot(ectopic, RATE_HZ, name=HOSTILE, memory=memory))


def test_files_are_written_by_their_extension(data, tmp_path):
    picture = saccade.plot(data / "ludb" / "1", at=3)
    for name, start in (("a.png", b"\x89PNG"), ("a.svg", b"<svg"), ("a.pdf", b"%PDF")):
        picture.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert picture._repr_svg_().startswith("<svg")
    refused = run("plot", data / "ludb" / "1", "--output", tmp_path / "a.gif")
    assert refused.returncode == 1 and "not as '.gif'" in refused.stderr
    assert not (tmp_path / "a.gif").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"view": "pie"}, "has no view 'pie'"),
        ({"view": "attention"}, "needs --at"),
        ({"view": "timeline", "at": 3}, "takes no --at"),
        ({"view": "strip", "seconds": 1e6}, "--seconds must be"),
        ({"seconds": 5}, "--seconds is for"),
    ],
)
def test_a_view_that_cannot_be_drawn_is_refused(ectopic, options, cause):
    with pytest.raises(saccade.InputError, match=cause):
        saccade.plot(ectopic, RATE_HZ, **options)


def test_the_residual_holds_what_the_memory_cannot_explain(mitdb, memory):
    def rebuilt(samples):
        case = Case.of(samples, Choice(RATE_HZ), "", memory)
        placed = [each for beat in case.replay.beats((9, 21)) for each in prototypes_of(beat, 0)]
        return rebuild(excerpts_of(case.scene, [(9, 21)])[0][0], placed).within((10, 20))

    samples = mitdb("100", 30)[:, :1]
    clean = rebuilt(samples)
    assert clean.explained > 0.85
    at = next(placed.at for placed, _ in clean.pieces if placed.wave == "QRS") + 0.5
    samples[:, 0] += 0.3 * np.exp(-(((np.arange(len(samples)) / RATE_HZ - at) / 0.004) ** 2))
    spiked = rebuilt(samples)
    assert np.interp(at, spiked.excerpt.seconds, spiked.residual - clean.residual) > 0.2


def test_a_glimpse_is_drawn_back_as_the_wave_that_gave_it(memory):
    family, ticks = plan_of(memory.snapshot().structure).root, np.arange(-4 * TILE, 4 * TILE)
    wave = np.exp(-((ticks / 8) ** 2)) - 0.3 * np.exp(-(((ticks - 25) / 10) ** 2))
    seen = retina_of(family).glimpse(Trace.of(wave[None].astype("f4")), np.array([4 * TILE]))
    drawn = glimpsed(family, seen)
    assert drawn.levels[0] == pytest.approx(np.interp(drawn.ticks, ticks, wave), abs=0.06)


def test_modes_are_the_directions_that_vary_most():
    vectors = np.random.default_rng(0).normal(size=(4000, 3)) * [1, 3, 0]
    (first, along), (second, _) = modes(vectors, np.ones(4000), 3)
    assert (first, second, *np.abs(along)) == pytest.approx((0.9, 0.1, 0, 3, 0), abs=0.1)


def test_a_long_trace_is_thinned_and_keeps_its_spikes():
    values = np.zeros(60_000, np.float32)
    values[30_001] = 1
    levels = trace(Excerpt(Lead("II", 1000, 60_000, True), 0, values))["data"]["values"][0]["level"]
    assert len(levels) <= MOST_POINTS
    assert np.flatnonzero(levels) / len(levels) == pytest.approx([0.5], abs=0.001)
