"""Health, status and metrics."""

from http import HTTPStatus
from typing import get_args

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from saccade.daemon.ledger import State
from saccade.daemon.models import Row
from saccade.daemon.routes import Running

router = APIRouter(tags=["operations"])


@router.get("/health", openapi_extra={"security": [{}]})
async def health(daemon: Running, response: Response) -> dict[str, str]:
    """503 while the daemon cannot learn or has found damage; `/status` says why."""
    if daemon.troubles:
        response.status_code = HTTPStatus.SERVICE_UNAVAILABLE
        return {"status": "failing"}
    return {"status": "ok"}


@router.get("/status")
def status(daemon: Running) -> Row:
    """What `saccade status` shows."""
    return daemon.status()


@router.get("/metrics", response_class=Response)
def metrics(daemon: Running) -> Response:
    """In Prometheus's text format."""
    counts = daemon.ledger.counts()
    for state in get_args(State):
        daemon.metrics.jobs.labels(state).set(counts.get(state, 0))
    return Response(generate_latest(daemon.metrics.registry), media_type=CONTENT_TYPE_LATEST)
