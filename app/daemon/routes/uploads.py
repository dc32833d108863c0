"""Uploads, and what became of them and of watched files."""

import shutil
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from saccade.daemon import inbox
from saccade.daemon.ledger import Job, Origin, State
from saccade.daemon.models import JobView, Rate, Text
from saccade.daemon.refusals import too_many
from saccade.daemon.routes import PAGE, Limit, Offset, Running
from saccade.daemon.settings import MB, Settings
from saccade.errors import InputError
from saccade.memory.embedded import SPARE_BYTES
from saccade.memory.plan import plan_of
from saccade.sources import Choice

_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"schema": {"type": "object", "properties": {"files": _FILES}, "required": ["files"]}}


def router_for(settings: Settings) -> APIRouter:
    router = APIRouter(tags=["learning"])
    arriving: set[Request] = set()

    # The form is read by hand, so that a full queue refuses before the body is sent.
    @router.post(
        "/recordings",
        status_code=HTTPStatus.ACCEPTED,
        response_model=JobView,
        max_body_size=int(settings.upload_mb * MB),
        openapi_extra={
            "requestBody": {"required": True, "content": {"multipart/form-data": _FORM}}
        },
    )
    async def upload(
        request: Request,
        daemon: Running,
        fs: Rate | None = None,
        lead: Annotated[list[str] | None, Query()] = None,
        subject: Text = "",
    ) -> Job:
        """Queue the files of one recording. Follow the job at `/jobs/{job}`."""
        plan_of(daemon.switchboard.latest.structure).require_signals()
        if await run_in_threadpool(daemon.ledger.queued_uploads) + len(arriving) >= settings.queue:
            raise too_many(f"{settings.queue} uploads are waiting, which is the limit")
        arriving.add(request)
        try:
            async with request.form() as form:
                files = _files([value for _, value in form.multi_items()], daemon)
                choice = Choice(fs, lead or ())
                job = await run_in_threadpool(inbox.accept, daemon.ledger, files, choice, subject)
        finally:
            arriving.remove(request)
        daemon.queued.set()
        return job

    router.get("/jobs", response_model=list[JobView])(jobs)
    router.get("/jobs/{job}", response_model=JobView)(one_job)
    return router


def _files(parts: list[UploadFile | str], daemon: Running) -> dict[str, Any]:
    uploads = [part for part in parts if isinstance(part, UploadFile)]
    files = {part.filename or "": part.file for part in uploads}
    if not files or len(files) < len(parts):
        raise InputError(
            "send a multipart form of files with distinct names; options go in the URL"
        )
    size = sum(part.size or 0 for part in uploads)
    if shutil.disk_usage(daemon.memory.home).free - size < 2 * SPARE_BYTES:
        raise HTTPException(HTTPStatus.INSUFFICIENT_STORAGE, "the memory's disk is full")
    return files


def jobs(
    daemon: Running,
    state: State | None = None,
    origin: Origin | None = None,
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> list[Job]:
    """Watched files, uploads and streams, the latest first. `cause` says why one is not learned."""
    return daemon.ledger.listed(state, origin, limit, offset)


def one_job(job: str, daemon: Running) -> Job:
    if not (found := daemon.ledger.get(job)):
        raise HTTPException(HTTPStatus.NOT_FOUND, "there is no such job")
    return found
