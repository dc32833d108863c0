"""The self-contained HTML reports: of a recording, of one beat, and of the memory."""

from collections import defaultdict

from saccade.agent.arrays import Floats
from saccade.case import Case
from saccade.errors import InputError
from saccade.explain import web
from saccade.explain.excerpts import excerpts_of
from saccade.explain.exhibits import memory_exhibits, structure_exhibits
from saccade.explain.highlights import Highlight, highlights_of
from saccade.explain.holdings import Holdings
from saccade.explain.memory_narrative import memory_prose
from saccade.explain.pictures.picture import Picture
from saccade.explain.pictures.timeline import timeline
from saccade.explain.recording_narrative import recording_prose, timekeeper
from saccade.viewing import BeatView, example_times, outlines_at, shapes_exhibit, span_around


def recording_report(case: Case) -> str:
    highlights = highlights_of(case.account, case.beats)
    times = sorted({each.seconds for each in highlights})
    spans = {at: span_around(case, at) for at in times}
    cut = [[]] * len(times) if case.missing else excerpts_of(case.scene, list(spans.values()))
    excerpts = dict(zip(times, cut, strict=True))
    views: dict[float, str] = {}
    examples: dict[str, list[Floats]] = defaultdict(list)
    # In time order, and each drawn at once, so that one walk serves all and no block is held.
    for at, shape in sorted([*example_times(case), *((at, "") for at in times)]):
        if shape:
            examples[shape] += outlines_at(case, at)
            continue
        try:
            view = BeatView(case, *case.beat(at), spans[at], excerpts[at])
        except InputError:  # the signal is gone, or the memory has changed and finds no beat there
            continue
        views[at] = web.fragment("beat.html", view=view)
    highlights = [each for each in highlights if each.seconds in views]
    return web.document(
        "report.html",
        prose=recording_prose(case.account),
        missing=case.missing,
        timeline=zoomable_timeline(case, highlights),
        highlights=highlights,
        when=timekeeper(case.account),
        views=views,
        exhibits=[shapes_exhibit(case, examples), *structure_exhibits(case.snapshot.structure)],
    )


def zoomable_timeline(case: Case, highlights: list[Highlight]) -> Picture:
    when = timekeeper(case.account)
    pins = [(each.seconds, f"{when(each.seconds)}: {each.title}") for each in highlights]
    return timeline(case.account, case.beats, pins, zooms=True)


def beat_report(view: BeatView) -> str:
    return web.document("beat_report.html", prose=view.prose, view=view)


def memory_report(holdings: Holdings) -> str:
    prose, exhibits = memory_prose(holdings.data), memory_exhibits(holdings)
    return web.document("memory_report.html", prose=prose, exhibits=exhibits)
