"""Starting and stopping the daemon."""

import gc
import os
import signal
import socket
import sys
import time
from pathlib import Path

from saccade.daemon import presence
from saccade.daemon.owned import OwnedMemory
from saccade.daemon.settings import Settings
from saccade.daemon.shared import PATIENCE_S
from saccade.errors import InputError, StoreError
from saccade.memory.plan import plan_of
from saccade.memory.store import Busy

GRACE_S = 10
"""For requests in flight when the daemon is told to stop."""
KEEP_ALIVE_S = 120
"""Longer than clients keep an idle connection, so that none is closed as they send on it."""
SWITCH_S = 0.001
"""A query passes between threads a dozen times, and by default may wait 5 ms at each."""


def serve(address: str | Path | None, settings: Settings) -> None:
    """Until SIGTERM or SIGINT."""
    for folder in settings.watch:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder, so it cannot be watched")
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    memory = OwnedMemory(address)
    if other := presence.find(memory.home):
        raise StoreError(f"a daemon serves this memory already at {other.url}")
    # Listening comes first: from then on, commands wait for the daemon and leave the store to it.
    with _listening(settings.port) as listener, memory:
        if not memory.exists():
            memory.create()
        with presence.claimed(memory.home), memory:
            announced = presence.announce(memory.home, listener.getsockname()[1])
            _take_store(memory)
            if settings.watch:
                plan_of(memory.snapshot().structure).require_signals()
            _run(memory, settings, announced, listener)


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((presence.HOST, port), backlog=socket.SOMAXCONN)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on port {port}: {cause}; choose another --port") from None
    # Otherwise the body of each answer waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _take_store(memory: OwnedMemory) -> None:
    """A command that is under way lets go of it at its next use."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            memory.has_recording("")
            return
        except Busy:
            if time.monotonic() > deadline:
                raise


def _run(
    memory: OwnedMemory, settings: Settings, announced: presence.Presence, listener: socket.socket
) -> None:
    import uvicorn

    from saccade.daemon.api import BODY_BYTES, application
    from saccade.daemon.observing import log, log_as_json
    from saccade.daemon.service import Daemon

    log_as_json()
    daemon = Daemon(memory, settings, announced)
    config = uvicorn.Config(
        application(daemon),
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws_max_size=BODY_BYTES,
        ws_per_message_deflate=False,
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=GRACE_S,
    )
    server = uvicorn.Server(config)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, server.handle_exit)
    sys.setswitchinterval(SWITCH_S)
    gc.freeze()  # or each full collection would pause every stream to visit the libraries
    with daemon.running():
        log.info("serving", url=announced.url, token_file=str(memory.home / presence.TOKEN))
        server.run([listener])
    log.info("stopped")
