"""Live streams, over plain requests or a WebSocket."""

from contextlib import suppress
from http import HTTPStatus

from fastapi import APIRouter, HTTPException, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from msgspec import json

from saccade.daemon.models import Heard, StreamOptions
from saccade.daemon.routes import Running
from saccade.errors import SaccadeError

router = APIRouter(prefix="/streams", tags=["streams"])
END = "end"
_FLOATS = "application/octet-stream"
_SAMPLES = {
    _FLOATS: {"schema": {"type": "string", "format": "binary"}},
    "application/json": {"schema": {"type": "array", "items": {"type": ["number", "null"]}}},
}


@router.post("", status_code=HTTPStatus.CREATED)
async def open_stream(options: StreamOptions, daemon: Running) -> dict[str, str]:
    """Send samples to `/streams/{stream}/samples`, or over a WebSocket at `/streams/{stream}`."""
    board = daemon.switchboard
    board.latest = snapshot = await run_in_threadpool(daemon.memory.snapshot)
    return {"id": await board.run(board.open, options, snapshot)}


# With no dependency and no validation of its answer, which together cost more than all the rest.
@router.post(
    "/{stream}/samples",
    response_model=Heard,
    openapi_extra={"requestBody": {"required": True, "content": _SAMPLES}},
)
async def feed(stream: str, request: Request, at: int | None = None) -> Response:
    """Little-endian 32-bit floats or a JSON list, lead by lead within each instant.

    `at` is the number of the first instant; with it, a repeated or missed request is refused.
    """
    body, kind = await request.body(), request.headers.get("content-type", "").partition(";")[0]
    if kind not in _SAMPLES:
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"send {' or '.join(_SAMPLES)}")
    message = body if kind == _FLOATS else body.decode(errors="replace")
    heard = await request.app.state.daemon.switchboard.hear(stream, message, at)
    return Response(json.encode(heard), media_type="application/json")


@router.delete("/{stream}")
async def end_stream(stream: str, daemon: Running) -> Heard:
    """Answers with the last beats, and queues the signal to be learned."""
    return await daemon.switchboard.run(daemon.switchboard.end, stream)


@router.websocket("/{stream}")
async def converse(stream: str, socket: WebSocket, daemon: Running) -> None:
    board = daemon.switchboard
    board.stream(stream)
    await socket.accept()
    with suppress(WebSocketDisconnect):
        while (received := await socket.receive())["type"] == "websocket.receive":
            message = received.get("bytes") or received.get("text") or ""
            answer: Heard | dict[str, str]
            try:
                answer = await (
                    board.run(board.end, stream) if message == END else board.hear(stream, message)
                )
            except SaccadeError as error:
                answer = {"detail": str(error)}
            except HTTPException as error:
                answer = {"detail": error.detail}
            await socket.send_text(json.encode(answer).decode())
            if message == END:
                await socket.close()
                break
