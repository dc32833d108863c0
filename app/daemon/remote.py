"""Requests to a daemon. `http.client` heeds no proxy and follows no redirect."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import IO, Any

from saccade import errors
from saccade.daemon import wire
from saccade.daemon.presence import HOST, Presence


@contextmanager
def _whole() -> Iterator[None]:
    try:
        yield
    except HTTPException as error:
        raise ConnectionError("the daemon's answer was cut short") from error


@contextmanager
def post(daemon: Presence, path: str, body: bytes | IO[bytes]) -> Iterator[HTTPResponse]:
    """Raises the error that the daemon met, or ConnectionError if it has gone."""
    headers = {"Authorization": f"Bearer {daemon.token}", "Content-Type": wire.MEDIA_TYPE}
    with closing(HTTPConnection(HOST, daemon.port)) as connection, _whole():
        connection.request("POST", f"/memory/{path}", body, headers)
        with connection.getresponse() as response:
            if response.status == HTTPStatus.OK:
                yield response
            elif kind := response.headers["Saccade-Error"]:
                raise getattr(errors, kind)(json.load(response)["detail"])
            else:
                raise errors.StoreError(f"the daemon at {daemon.url} answered: {response.reason}")


def call(daemon: Presence, path: str, arguments: Any, kind: Any) -> Any:
    with post(daemon, path, wire.encode(arguments)) as response:
        return wire.decode(response.read(), kind)


def rows(daemon: Presence, *arguments: Any) -> Iterator[list[Any]]:
    """The column names, then each row. A whole answer ends with an empty page."""
    with post(daemon, "query", wire.encode(arguments)) as response:
        for line in response:
            if not line.endswith(b"\n"):
                break
            if not (page := json.loads(line)):
                return
            if isinstance(page, dict):
                raise getattr(errors, page["error"])(page["detail"])
            yield from page
    raise ConnectionError("the daemon's answer was cut short")
