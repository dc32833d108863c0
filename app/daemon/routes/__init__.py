"""The HTTP API, by subject, and what its routes depend on."""

from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, HTTPException, Query
from fastapi.requests import HTTPConnection

from saccade.daemon.models import MOST_ROWS
from saccade.daemon.service import Daemon
from saccade.errors import InputError
from saccade.memory.graph import Recording


async def _daemon(connection: HTTPConnection) -> Daemon:
    daemon: Daemon = connection.app.state.daemon
    return daemon


Running = Annotated[Daemon, Depends(_daemon)]


def _recording(recording: str, daemon: Running) -> Recording:
    try:
        return daemon.memory.recording(recording)
    except InputError as error:
        raise HTTPException(HTTPStatus.NOT_FOUND, str(error)) from error


Learned = Annotated[Recording, Depends(_recording)]
"""The recording whose id or name is `{recording}` in the route's path."""
Limit = Annotated[int, Query(ge=1, le=MOST_ROWS)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
PAGE = 1000
"""Rows in an answer, unless the request has a `limit`."""
