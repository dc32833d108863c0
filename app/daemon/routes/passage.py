"""The way by which other commands use the memory. It may change with any release."""

import json
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, StreamingResponse

from saccade.daemon import wire
from saccade.daemon.routes import Running
from saccade.errors import InputError, SaccadeError
from saccade.memory.query_limits import next_rows
from saccade.parcels import Tags

LESSON_BYTES = 1 << 30
"""Above the beat table of the longest recording that can be read."""
EXPORT_BYTES = 1 << 40

router = APIRouter(prefix="/memory", include_in_schema=False)
Packed = Annotated[bytes, Body(media_type=wire.MEDIA_TYPE)]


def _scratch() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder)


Scratch = Annotated[Path, Depends(_scratch)]


def _unpacked(body: bytes, kind: Any) -> Any:
    try:
        return wire.decode(body, kind)
    except (ValueError, TypeError) as error:
        raise InputError(f"the daemon cannot read the request: {error}") from error


def _answer(value: Any) -> Response:
    return Response(wire.encode(value), media_type=wire.MEDIA_TYPE)


@router.post("/call/{method}", max_body_size=LESSON_BYTES)
def call(method: str, body: Packed, daemon: Running) -> Response:
    if method not in wire.CALLS:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return _answer(getattr(daemon.memory, method)(*_unpacked(body, wire.CALLS[method][0])))


@router.post("/snapshot")
def snapshot(body: Packed, daemon: Running) -> Response:
    return _answer(daemon.sender.wrap(daemon.memory.snapshot(), _unpacked(body, Tags)))


@router.post("/status")
def status(daemon: Running) -> Response:
    return _answer(daemon.status())


@router.post("/query", max_body_size=LESSON_BYTES)
def query(body: Packed, daemon: Running) -> Response:
    answer = daemon.memory.query(*_unpacked(body, tuple[str, dict[str, Any], float]))

    def pages() -> Iterator[str]:
        page: list[Any] = [answer.columns]
        try:
            while page := [*page, *next_rows(answer.rows)]:
                yield f"{json.dumps(page)}\n"
                page = []
            yield "[]\n"
        except SaccadeError as error:
            yield f"{json.dumps({'error': type(error).__name__, 'detail': str(error)})}\n"

    return StreamingResponse(pages(), media_type="application/jsonl")


@router.post("/export")
def export(graphml: bool, daemon: Running, scratch: Scratch) -> Response:
    daemon.memory.export(path := scratch / ("memory.graphml" if graphml else "memory.saccade"))
    return FileResponse(path)


@router.post("/restore", max_body_size=EXPORT_BYTES)
async def restore(replace: bool, request: Request, daemon: Running, scratch: Scratch) -> None:
    with (path := scratch / "memory.saccade").open("wb") as file:
        async for chunk in request.stream():
            file.write(chunk)
    await run_in_threadpool(daemon.memory.restore, path, replace)
