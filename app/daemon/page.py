"""The analyst's page: a shell that anyone may load, and views that need the token.

The views are the report's own templates and pictures. What the page changes goes through the API.
"""

import json
from collections import Counter
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from pydantic import FiniteFloat

from saccade import reviewing
from saccade.case import Case
from saccade.daemon.last_case import LastCase
from saccade.daemon.routes import Learned, Offset, Running, analysis
from saccade.errors import InputError
from saccade.explain import web
from saccade.explain.event_narrative import cause_of
from saccade.explain.excerpts import excerpts_of
from saccade.explain.exhibits import memory_exhibits
from saccade.explain.highlights import highlights_of, label_counts, nearest
from saccade.explain.holdings import holdings_of
from saccade.explain.memory_narrative import memory_prose
from saccade.explain.phrases import duration, plural, tally
from saccade.images.sources import concerns_images
from saccade.memory.memory import Memory
from saccade.memory.plan import Plan
from saccade.reporting import overview_of
from saccade.viewing import BeatView, rows_within, span_around, strip_of

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)
ROWS = 50
QUESTIONS = 10
CLOSE_UP = 0.3
"""The share of a question's strip that is shown again, enlarged."""
MOST_KEYS = 12
_STORIES = "UNWIND $ids AS key MATCH (s:Surprise {id: key}) RETURN s.id, s.story"
_last_case = LastCase()


@router.get("/")
def shell() -> str:
    policy = f"{web.POLICY}; script-src 'self'; connect-src 'self'"
    return web.fragment("page.html", policy=policy)


@router.get("/page/script.js")
def script() -> Response:
    own = (files("saccade.daemon") / "page.js").read_text("utf-8")
    return Response(f"{web.script()}\n{own}", media_type="text/javascript")


@router.get("/views/recordings")
def recordings(daemon: Running, offset: Offset = 0) -> str:
    rows = analysis.recordings(daemon, ROWS, offset)
    return _listing("page_recordings.html", rows, offset, duration=duration)


@router.get("/views/surprises")
def surprises(daemon: Running, offset: Offset = 0) -> str:
    _of_signals(daemon)
    rows = analysis.greatest_surprises(daemon, ROWS, offset)
    stories = (
        daemon.memory.query(_STORIES, {"ids": [row["id"] for row in rows]}).rows if rows else ()
    )
    causes = {key: cause_of(json.loads(story)) for key, story in stories}
    return _listing("page_surprises.html", rows, offset, causes=causes)


@router.get("/views/memory")
def memory(daemon: Running) -> str:
    holdings = holdings_of(_of_signals(daemon))
    prose, exhibits = memory_prose(holdings.data), memory_exhibits(holdings)
    return web.fragment("page_memory.html", prose=prose, exhibits=exhibits)


@router.get("/views/recordings/{recording}")
def overview(found: Learned, daemon: Running) -> str:
    case = Case.of_learned(found, _of_signals(daemon))
    shown = overview_of(case, highlights_of(case.account, case.beats))
    return web.fragment("page_recording.html", **shown, recording=found, views={})


@router.get("/views/recordings/{recording}/beat")
def beat(
    found: Learned,
    daemon: Running,
    at: FiniteFloat,
    within: FiniteFloat = 0,
    middle: FiniteFloat | None = None,
) -> str:
    """The most surprising beat `within` seconds of `at`, or else the nearest."""
    with _last_case.of(found, _of_signals(daemon)) as case:
        seconds, bits = case.beats["seconds"], case.beats["surprise_bits"]
        near = (abs(seconds - at) <= within).nonzero()[0]
        row = near[bits[near].argmax()] if len(near) else nearest(case.beats, at)
        view = BeatView.at(case, float(seconds[row]), middle)
        return web.fragment("page_beat.html", view=view, keys=_keys(case.plan))


@router.post("/views/recordings/{recording}/review")
def review(found: Learned, daemon: Running) -> str:
    questions = reviewing.questions(found, QUESTIONS, _of_signals(daemon))
    return web.fragment("page_review.html", recording=found, questions=questions, plural=plural)


@router.get("/views/recordings/{recording}/question")
def question(found: Learned, daemon: Running, at: FiniteFloat) -> str:
    """Strips need no walk, so a question comes as quickly late in a long recording as early."""
    case = Case.of_learned(found, _of_signals(daemon))
    case.require_time(at)
    wide = span_around(case, at)
    spans = [wide, span_around(case, at, CLOSE_UP * (wide[1] - wide[0]))]
    lead = case.beats["lead"][nearest(case.beats, at)]
    far, near = excerpts_of(case.scene, spans)
    near = [each for each in near if each.lead.name == lead]
    return web.fragment(
        "page_question.html",
        strips=[strip_of(case, *each, lead, at) for each in zip((far, near), spans, strict=True)],
        rows=rows_within(case, wide, at),
        tally=tally(label_counts(case.beats)),
        keys=_keys(case.plan),
    )


def _of_signals(daemon: Running) -> Memory:
    if concerns_images(None, daemon.memory):
        raise InputError("this page shows signals: for images, run `saccade narrate --format html`")
    return daemon.memory


def _listing(template: str, rows: list[dict[str, Any]], offset: int, **more: Any) -> str:
    return web.fragment(template, rows=rows, offset=offset, size=ROWS, **more)


def _keys(plan: Plan) -> dict[str, str]:
    """The taught labels and those of earlier answers, each with its initial if that is free."""
    taught = plan.classes.owner.settings["classes"] if plan.classes else []
    given = Counter(node.label for node in plan.questions if node.label)
    keys: dict[str, str] = {}
    for name in list(dict.fromkeys([*taught, *dict(given.most_common())]))[:MOST_KEYS]:
        initial = name[0].lower()
        keys[name] = "" if initial in keys.values() else initial
    return keys
