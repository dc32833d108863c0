"""Errors as answers: the right status, and one line in `detail`."""

from http import HTTPStatus

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from msgspec import json

from saccade.errors import InputError, QueryError, StoreError

STATUS = {
    InputError: HTTPStatus.UNPROCESSABLE_ENTITY,
    QueryError: HTTPStatus.BAD_REQUEST,
    StoreError: HTTPStatus.SERVICE_UNAVAILABLE,
}
RETRY_AFTER_S = 5


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    body = json.encode({"detail": detail.encode(errors="backslashreplace").decode()})
    return Response(body, status, headers, "application/json")


def too_many(cause: str) -> HTTPException:
    headers = {"Retry-After": str(RETRY_AFTER_S)}
    return HTTPException(HTTPStatus.TOO_MANY_REQUESTS, f"{cause}: try again later", headers)


async def on_error(_: Request, error: Exception) -> Response:
    kind = next(kind for kind in STATUS if isinstance(error, kind))
    return refusal(STATUS[kind], str(error), {"Saccade-Error": kind.__name__})


async def on_bad_request(_: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    return refusal(STATUS[InputError], f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
