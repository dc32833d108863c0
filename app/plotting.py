"""`plot`: one picture of a recording, a beat or the memory."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from saccade.case import Case
from saccade.destinations import Destinations
from saccade.errors import InputError
from saccade.explain.excerpts import excerpts_of
from saccade.explain.exhibits import memory_exhibits
from saccade.explain.holdings import holdings_of
from saccade.explain.phrases import listed
from saccade.explain.pictures.picture import Picture
from saccade.explain.pictures.timeline import timeline
from saccade.images.sources import concerns_images
from saccade.memory.memory import Memory
from saccade.sources import Choice, Leads, Signal, Where, opened, paths_in
from saccade.viewing import BeatView, reconstruction_of, shapes_exhibit, span_around, strip_of

OF_A_BEAT = {
    "scan-path": BeatView.scan_path,
    "attention": BeatView.attention,
    "parse-tree": BeatView.parse_tree,
}
OF_A_STRETCH = ("strip", "reconstruction")
OF_A_RECORDING = ("timeline", "shapes")
SHORTEST_S, LONGEST_S = 0.5, 60


def plot(
    signal: Signal | None = None,
    fs: float | None = None,
    *,
    view: str | None = None,
    at: float | None = None,
    seconds: float | None = None,
    leads: Leads = (),
    subject: str = "",
    name: str = "signal",
    unit: str | None = None,
    memory: Where = None,
) -> Picture:
    """A picture that shows itself in a notebook, and that `save` writes as PNG, SVG or PDF.

    The views of a recording are `timeline` (the default) and `shapes`; of the beat nearest `at`,
    `scan-path` (the default), `attention` and `parse-tree`; of the `seconds` around `at`, `strip`
    and `reconstruction`. Without a signal they are the memory's `graph` (the default), its
    `shapes`, the id of one shape, or the name of a landmark or a composite.

        saccade.plot("mitdb/119", at=1.4).save("beat.svg")
    """
    if signal is None and at is not None:
        raise InputError("--at picks a time in a recording: name the recording")
    if seconds is not None and view not in OF_A_STRETCH:
        raise InputError(f"--seconds is for the views {listed(OF_A_STRETCH)}")
    picture = _picture(signal, Choice(fs, leads, name, unit), view, at, seconds, subject, memory)
    return replace(
        picture, write=partial(_write, memory, paths_in(signal) if signal is not None else [])
    )


def _write(memory: Where, reads: list[str], path: Path, content: bytes) -> None:
    with opened(memory) as held, Destinations(held, reads).writing(path, "picture") as file:
        file.write(content)


def _picture(
    signal: Signal | None,
    choice: Choice,
    view: str | None,
    at: float | None,
    seconds: float | None,
    subject: str,
    memory: Where,
) -> Picture:
    with opened(memory) as held:
        if concerns_images(signal, held):
            from saccade.images import looking

            return looking.plot(signal, view, at, held)
        if signal is None:
            return _of_memory(view or "graph", held)
        view = view or ("timeline" if at is None else "scan-path")
        if view not in (views := [*OF_A_RECORDING, *OF_A_STRETCH, *OF_A_BEAT]):
            raise InputError(f"a recording has no view {view!r}; it has {listed(views)}")
        case = Case.of(signal, choice, subject, held)
    if view in OF_A_STRETCH:
        return _of_stretch(case, view, at or 0, seconds)
    if (at is None) != (view in OF_A_RECORDING):
        raise InputError(f"the view {view} {'needs' if at is None else 'takes no'} --at SECONDS")
    if at is None:
        return (
            timeline(case.account, case.beats)
            if view == "timeline"
            else shapes_exhibit(case).picture
        )
    beat = BeatView.at(case, at)
    if beat.beat is None and view != "scan-path":
        raise InputError(case.missing or f"the memory no longer finds the beat at {at:g} s")
    return OF_A_BEAT[view](beat)


def _of_stretch(case: Case, view: str, at: float, seconds: float | None) -> Picture:
    if seconds is not None and not SHORTEST_S <= seconds <= LONGEST_S:
        raise InputError(f"--seconds must be {SHORTEST_S} to {LONGEST_S}, not {seconds:g}")
    case.require_time(at)
    span = span_around(case, at, seconds)
    if view == "strip":
        return strip_of(case, excerpts_of(case.scene, [span])[0], span, "", None)
    # The beats that the span cuts are rebuilt whole.
    return reconstruction_of(case, excerpts_of(case.scene, [(span[0] - 1, span[1] + 1)])[0], span)


def _of_memory(view: str, memory: Memory) -> Picture:
    shape = [node.id for node in memory.indicators([view]) if node.role == "shape"]
    view = "shapes" if shape else view
    pictures = {each.name: each.picture for each in memory_exhibits(holdings_of(memory, shape))}
    if not pictures:
        raise InputError("the memory is blank, so there is nothing to draw")
    if view not in pictures:
        raise InputError(f"the memory has no view {view!r}; it has {listed(list(pictures))}")
    return pictures[view]
