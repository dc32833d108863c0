"""The HTTP application."""

from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError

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
    # Routes are tried in this order, and most requests are samples.
    routers = (live.router, analysis.router, uploads.router_for(daemon.settings))
    for router in (*routers, operations.router, passage.router, page.router):
        app.include_router(router)
    # The guard asks for the token, so FastAPI does not know of it.
    document = app.openapi
    app.openapi = lambda: _with_token(document())  # type: ignore[method-assign]
    return Guard(app, daemon.presence.token, daemon.metrics)


def _with_token(document: dict[str, Any]) -> dict[str, Any]:
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"token": []}]}
