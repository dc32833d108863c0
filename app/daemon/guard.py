"""Who may ask: checked before any body is read. Every answer is counted and logged."""

import time
from hmac import compare_digest
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from saccade.daemon.observing import Metrics, log
from saccade.daemon.presence import HOST, TOKEN
from saccade.daemon.refusals import refusal

PUBLIC = ("/", "/health", "/openapi.json")
PUBLIC_BELOW = "/page/"
"""The page's own files. Like those above, they are the same for every memory."""
HOSTS = (HOST, "localhost")
"""Any other name is some site's, pointed at this machine to get round the browser's rules."""
HEADERS = {
    b"cache-control": b"no-store",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"DENY",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, metrics: Metrics) -> None:
        self._app, self._token, self._metrics = app, token.encode(), metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def answer(message: Message) -> None:
            if message["type"].endswith("http.response.start"):
                message["headers"] = [*message["headers"], *HEADERS.items()]
                self._count(scope, int(message["status"]), time.perf_counter() - began)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, answer)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, path = Headers(scope=scope), scope["path"]
        host = headers.get("host", "")
        if host.partition(":")[0].lower() not in HOSTS:
            return refusal(HTTPStatus.FORBIDDEN, f"address the daemon as {' or '.join(HOSTS)}")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal(HTTPStatus.FORBIDDEN, "pages of other origins may not use the daemon")
        if scope.get("method") == "GET" and (path in PUBLIC or path.startswith(PUBLIC_BELOW)):
            return None
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and compare_digest(token.encode(), self._token):
            return None
        cause = f"send `Authorization: Bearer` with the file `{TOKEN}` of the memory's folder"
        return refusal(HTTPStatus.UNAUTHORIZED, cause, {"WWW-Authenticate": "Bearer"})

    def _count(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "")
        self._metrics.requests.labels(route, status).observe(seconds)
        # Polls and samples come several times a second, and would drown the rest.
        routine = scope.get("method") == "GET" or route.endswith("/samples")
        if status >= HTTPStatus.BAD_REQUEST or not routine:
            ms = round(1000 * seconds, 1)
            log.info("request", method=scope.get("method"), route=route, status=status, ms=ms)
