"""`narrate` and `query`."""

import json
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
    Text,
    TextFormat,
    open_memory,
    print_rows,
    printable,
)
from saccade.errors import InputError


def narrate(
    path: Annotated[str, typer.Argument(help="A recording, or the name of a learned one.")],
    at: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Tell the nearest beat's story.")
    ] = None,
    form: Text = TextFormat.text,
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="Default: stdout.", show_default=False)
    ] = Path("-"),
    fs: Rate = None,
    lead: LeadOption = None,
    subject: Subject = "",
    memory: MemoryOption = None,
) -> None:
    """Tell a recording's story, or one beat's."""
    from saccade import narrating
    from saccade.outputs import writing

    with open_memory(memory) as held:
        narrative = narrating.narrate(
            path, fs, at=at, leads=lead or (), subject=subject, memory=held
        )
    lines = (
        [narrative.json()]
        if form is TextFormat.json
        else map(printable, str(narrative).split("\n"))
    )
    with writing(output) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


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
