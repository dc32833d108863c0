"""The self-contained HTML reports: of a recording, of one beat, and of the memory."""

from collections import defaultdict
from typing import Any

from saccade.agent.arrays import Floats
from saccade.case import Case
from saccade.errors import InputError
from saccade.explain import web
from saccade.explain.excerpts import excerpts_of
from saccade.explain.exhibits import memory_exhibits, structure_exhibits
from saccade.explain.highlights import Highlight, highlights_of, nearest
from saccade.explain.holdings import Holdings
from saccade.explain.memory_narrative import memory_prose
from saccade.explain.pictures.timeline import timeline
from saccade.explain.recording_narrative import recording_prose, timekeeper
from saccade.viewing import BeatView, example_times, outlines_at, shapes_exhibit, span_around


def recording_report(case: Case) -> str:
    highlights = highlights_of(case.account, case.beats)
    # A beat that is listed twice is shown once, on the strip of its episode.
    ranked = sorted(highlights, key=lambda each: abs(each.middle - each.seconds))
    spans = {each.seconds: span_around(case, each.middle) for each in ranked}
    times = list(spans)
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
        **overview_of(case, highlights),
        views=views,
        exhibits=[shapes_exhibit(case, examples), *structure_exhibits(case.snapshot.structure)],
    )


def overview_of(case: Case, highlights: list[Highlight]) -> dict[str, Any]:
    """What `recording.html` shows, in a report and on the daemon's page."""
    when = timekeeper(case.account)
    titles = defaultdict(list)
    for each in highlights:
        titles[each.seconds].append(each.title)
    pins = [(at, f"{when(at)}: {'; '.join(names)}") for at, names in titles.items()]
    # The dots of greater surprises are drawn over those of lesser ones.
    pins.sort(key=lambda pin: case.beats["surprise_bits"][nearest(case.beats, pin[0])])
    return {
        "prose": recording_prose(case.account),
        "missing": case.missing,
        "timeline": timeline(case.account, case.beats, pins, zooms=True),
        "highlights": highlights,
        "when": when,
    }


def beat_report(case: Case, at: float) -> str:
    view = BeatView.at(case, at)
    return web.document("beat_report.html", prose=view.prose, view=view)


def memory_report(holdings: Holdings) -> str:
    prose, exhibits = memory_prose(holdings.data), memory_exhibits(holdings)
    return web.document("memory_report.html", prose=prose, exhibits=exhibits)
