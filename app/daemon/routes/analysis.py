"""The analyst's work: recordings, surprises, review, labels, teaching and queries."""

import math

from fastapi import APIRouter
from pydantic import FiniteFloat

from saccade import narrating, reviewing, teaching
from saccade.daemon.models import BeatLabel, Labels, Pointer, Query, Review, Row, Rows
from saccade.daemon.routes import PAGE, Learned, Limit, Offset, Running
from saccade.explain.chronicle import Beats
from saccade.learned import source_of
from saccade.memory.cypher import plain
from saccade.memory.graph import BOOKKEEPING, Surprise
from saccade.memory.plan import plan_of
from saccade.memory.query_limits import next_rows

router = APIRouter(tags=["analysis"])
ANSWER_BYTES = 128 << 20
"""An answer is built in memory, so it is truncated here however few rows it has."""
_RECORDINGS = """MATCH (r:Recording)
WITH r ORDER BY r.ordinal DESC SKIP $offset LIMIT $limit
OPTIONAL MATCH (s:Surprise)-[:SEEN_IN]->(r)
RETURN r.id AS id, r.name AS name, r.subject AS subject, r.seconds AS seconds, r.source AS source,
    r.ordinal AS ordinal, count(s) AS surprises ORDER BY ordinal DESC"""
_SURPRISES = """MATCH (s:Surprise)-[:SEEN_IN]->(r:Recording)
RETURN s.id AS id, r.id AS recording, r.name AS record, s.seconds AS seconds, s.lead AS lead,
    s.bits AS bits ORDER BY bits DESC, id SKIP $offset LIMIT $limit"""


def _page(daemon: Running, cypher: str, limit: int, offset: int) -> list[Row]:
    answer = daemon.memory.query(cypher, {"limit": limit, "offset": offset})
    return [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]


@router.post("/query")
def query(body: Query, daemon: Running) -> Rows:
    """Run one reading Cypher statement."""
    answer = daemon.memory.query(body.cypher, body.parameters, body.timeout_s)
    rows = next_rows(answer.rows, body.limit, ANSWER_BYTES)
    return Rows(list(answer.columns), rows, next(answer.rows, None) is not None)


@router.get("/recordings")
def recordings(daemon: Running, limit: Limit = PAGE, offset: Offset = 0) -> list[Row]:
    """The latest first."""
    return _page(daemon, _RECORDINGS, limit, offset)


@router.get("/surprises")
def greatest_surprises(daemon: Running, limit: Limit = PAGE, offset: Offset = 0) -> list[Row]:
    """Of all recordings, the greatest first."""
    return _page(daemon, _SURPRISES, limit, offset)


@router.get("/recordings/{recording}")
def describe(found: Learned) -> Row:
    """`recording` is an id, or a name that only one recording has."""
    names = ("id", "name", "subject", "seconds", "source")
    details = {key: value for key, value in found.details.items() if key not in BOOKKEEPING}
    return {name: getattr(found, name) for name in names} | details


@router.delete("/recordings/{recording}")
def forget(found: Learned, daemon: Running) -> Row:
    """Remove it, and all that only it supported, from the memory, its backups and the inbox."""
    return daemon.memory.forget(found.id)


@router.get("/recordings/{recording}/surprises")
def surprises(found: Learned, daemon: Running) -> list[Surprise]:
    """In the order of their times, each with the story of its beat."""
    return daemon.memory.surprises(found.id)


@router.get("/recordings/{recording}/beats")
def beats(
    found: Learned,
    daemon: Running,
    start: FiniteFloat | None = None,
    stop: FiniteFloat | None = None,
    limit: Limit = 10 * PAGE,
) -> list[Row]:
    """From `start` to `stop` seconds, labelled as the answers now stand."""
    table = Beats.of(found, plan_of(daemon.memory.snapshot().structure))
    bounds = table["seconds"].searchsorted([start or 0, math.inf if stop is None else stop])
    wanted = slice(bounds[0], min(bounds[1], bounds[0] + limit))
    columns = {"beat": list(range(len(table))[wanted])} | {
        name: (values.astype(float).round(4) if values.dtype.kind == "f" else values).tolist()
        for name, values in ((name, column[wanted]) for name, column in table.columns.items())
    }
    rows = zip(*plain(list(columns.values())), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


@router.get("/recordings/{recording}/narrative")
def narrative(found: Learned, daemon: Running, at: FiniteFloat | None = None) -> Row:
    """The recording's story, or that of the beat nearest to `at` seconds."""
    told = narrating.narrate(found.id, at=at, memory=daemon.memory)
    return told.data | {"text": str(told)}


@router.post("/recordings/{recording}/review")
def review(found: Learned, daemon: Running, body: Review | None = None) -> list[Row]:
    """The beats whose labels would tell the most. Answer at `/labels`."""
    return reviewing.questions(found, (body or Review()).budget, daemon.memory)


@router.post("/labels")
def label(body: Labels, daemon: Running) -> dict[str, int]:
    """Answer questions, label shapes, or name other indicators. All take effect, or none."""
    reviewing.label(body.answers, subject=body.subject, memory=daemon.memory)
    return {"labelled": len(body.answers)}


@router.post("/recordings/{recording}/labels")
def label_beat(body: BeatLabel, found: Learned, daemon: Running) -> dict[str, float]:
    """Give one beat a label that spreads to no other."""
    seconds = reviewing.label_beat(found.id, at=body.at, name=body.name, memory=daemon.memory)
    return {"seconds": seconds}


@router.post("/recordings/{recording}/teach")
def teach(body: Pointer, found: Learned, daemon: Running) -> teaching.Taught:
    """Point at a wave and name it."""
    leads = source_of(found).leads
    lead = next((each for each in leads if each.name == body.lead), leads[0])
    return teaching.teach(
        found.source,
        lead.rate_hz,
        at=body.at,
        name=body.name,
        cycle=body.cycle,
        leads=body.lead or lead.name,
        memory=daemon.memory,
    )
