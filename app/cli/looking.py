"""`narrate`, `plot` and `query`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from saccade.cli.common import (
    LeadOption,
    MemoryOption,
    Rate,
    RowFormat,
    Rows,
    Subject,
    open_memory,
    print_rows,
)
from saccade.errors import InputError


class Form(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"
    html = "html"


_BY_SUFFIX = {".md": Form.markdown, ".json": Form.json, ".html": Form.html, ".htm": Form.html}
Recording = Annotated[
    str | None,
    typer.Argument(
        metavar="[PATH]",
        help="A recording or an image, or the name of a learned one. Without it, the memory.",
    ),
]


def narrate(
    path: Recording = None,
    at: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Tell the nearest beat's story.")
    ] = None,
    form: Annotated[
        Form | None, typer.Option("--format", help="Default: by the output's extension, or text.")
    ] = None,
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="Default: stdout.", show_default=False)
    ] = Path("-"),
    fs: Rate = None,
    lead: LeadOption = None,
    subject: Subject = "",
    memory: MemoryOption = None,
) -> None:
    """Tell the story of a recording, a beat or the memory. As HTML, it comes with pictures."""
    from saccade import narrating
    from saccade.destinations import Destinations

    with open_memory(memory) as held:
        destinations = Destinations(held, [path] if path else [])
        destinations.check(output)
        narrative = narrating.narrate(
            path, fs, at=at, leads=lead or (), subject=subject, memory=held
        )
    told = getattr(narrative, form or _BY_SUFFIX.get(output.suffix.lower(), Form.text))()
    with destinations.writing(output) as file:
        file.write(f"{told}\n".encode())


def plot(
    output: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .svg or .pdf file.")],
    path: Recording = None,
    view: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Of a recording: timeline, shapes, strip, reconstruction. Of a beat: scan-path, "
            "attention, parse-tree. Of the memory: graph, shapes, a shape's id, "
            "or the name of a landmark or a composite. Images have views of their own: "
            "see docs/images.md.",
        ),
    ] = None,
    at: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The beat, or the middle of a strip.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="N", help="The length of a strip. Default: 10.")
    ] = None,
    fs: Rate = None,
    lead: LeadOption = None,
    subject: Subject = "",
    memory: MemoryOption = None,
) -> None:
    """Draw one picture of a recording, a beat or the memory."""
    from saccade import plotting

    picture = plotting.plot(
        path,
        fs,
        view=view,
        at=at,
        seconds=seconds,
        leads=lead or (),
        subject=subject,
        memory=memory,
    )
    picture.save(output)


def query(
    cypher: Annotated[str, typer.Argument(help="One reading statement.")],
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="K=V", help="Repeatable. V is JSON if it parses as JSON, and text otherwise."
        ),
    ] = None,
    form: Rows = RowFormat.table,
    timeout: Annotated[float, typer.Option(metavar="SECONDS")] = 60,
    memory: MemoryOption = None,
) -> None:
    """Ask the graph a question in Cypher."""
    parameters = dict(_parameter(each) for each in param or ())
    with open_memory(memory) as held:
        answer = held.query(cypher, parameters, timeout)
        print_rows(answer.columns, answer.rows, form)


def _parameter(pair: str) -> tuple[str, Any]:
    key, equals, value = pair.partition("=")
    if not equals:
        raise InputError(f"--param {pair} is not of the form K=V")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value
