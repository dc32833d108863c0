"""`serve` and `page`."""

from pathlib import Path
from typing import Annotated

import typer

from saccade.cli.common import LeadOption, MemoryOption, Rate
from saccade.daemon.settings import Settings
from saccade.errors import StoreError


def serve(
    watch: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Repeatable. Learn what appears here or below."),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="On loopback; 0 picks a free one.")
    ] = Settings.port,
    fs: Rate = None,
    lead: LeadOption = None,
    settle: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="How long a file must stay unchanged.")
    ] = Settings.settle_s,
    idle: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="The quiet before consolidating.")
    ] = Settings.idle_s,
    backup_every: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="While the memory changes.")
    ] = Settings.backup_s,
    backups: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many to keep.")
    ] = Settings.backups,
    max_upload: Annotated[
        float, typer.Option(metavar="MB", min=0, max=1e6, help="The largest upload.")
    ] = Settings.upload_mb,
    max_queue: Annotated[
        int, typer.Option(metavar="N", min=0, help="Uploads that may wait to be learned.")
    ] = Settings.queue,
    max_streams: Annotated[
        int, typer.Option(metavar="N", min=0, help="Streams that may be open at once.")
    ] = Settings.streams,
    max_inbox: Annotated[
        float,
        typer.Option(metavar="MB", min=0, help="Uploaded and streamed signal kept once learned."),
    ] = Settings.inbox_mb,
    memory: MemoryOption = None,
) -> None:
    """Keep learning from folders, uploads and streams. Other commands then go through it."""
    from saccade.daemon import server

    settings = Settings(
        watch=[folder.resolve() for folder in watch or ()],
        fs=fs,
        leads=lead or (),
        port=port,
        settle_s=settle,
        idle_s=idle,
        backup_s=backup_every,
        backups=backups,
        upload_mb=max_upload,
        queue=max_queue,
        streams=max_streams,
        inbox_mb=max_inbox,
    )
    server.serve(memory, settings)


def page(memory: MemoryOption = None) -> None:
    """Print the address of the daemon's web page. It holds the token, so keep it to yourself."""
    from saccade.daemon.owned import OwnedMemory
    from saccade.daemon.presence import find

    held = OwnedMemory(memory)
    if not (daemon := find(held.home)):
        raise StoreError(f"no daemon serves {held.address}: start one with `saccade serve`")
    print(f"{daemon.url}/#token={daemon.token}")
