"""The HTTP application."""

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer

from saccade.daemon import page, refusals
from saccade.daemon.guard import Guard
from saccade.daemon.models import Refusal
from saccade.daemon.routes import analysis, live, operations, passage, uploads
from saccade.daemon.service import Daemon

BODY_BYTES = 1 << 20
"""Of any request or message but an upload: a minute of twelve leads at 360 Hz."""


def application(daemon: Daemon) -> Guard:
    app = FastAPI(
        title="Saccade",
        version="1",
        # Both viewers load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # Otherwise variables in the environment could send requests to a collector.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        max_body_size=BODY_BYTES,
        responses={"4XX": {"model": Refusal, "description": "Refused; nothing has changed"}},
        exception_handlers={
            RequestValidationError: refusals.on_bad_request,
            **dict.fromkeys(refusals.STATUS, refusals.on_error),
        },
    )
    app.state.daemon = daemon
    documented = [Depends(HTTPBearer(auto_error=False))]  # the guard is what enforces it
    for router in (analysis.router, uploads.router_for(daemon.settings), operations.router):
        app.include_router(router, dependencies=documented)
    app.include_router(live.router, dependencies=documented)
    for router in (live.sockets, operations.public, passage.router, page.router):
        app.include_router(router)
    return Guard(app, daemon.presence.token, daemon.metrics)
