"""Options and output habits that the commands share."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from saccade.memory.memory import Memory

MemoryOption = Annotated[
    str | None,
    typer.Option(
        "--memory",
        metavar="WHERE",
        help="A folder, or a neo4j:// or bolt:// address. "
        "Default: SACCADE_MEMORY, or your data folder.",
    ),
]
Rate = Annotated[
    float | None,
    typer.Option("--fs", metavar="HZ", help="The sampling rate, if the file has none."),
]
LeadOption = Annotated[
    list[str] | None,
    typer.Option("--lead", metavar="NAME_OR_INDEX", help="Repeatable. Default: every ECG lead."),
]
Subject = Annotated[
    str, typer.Option(metavar="ID", help="Ties recordings, and their labels, to one person.")
]


class RowFormat(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class TextFormat(StrEnum):
    text = "text"
    json = "json"


Rows = Annotated[RowFormat, typer.Option("--format")]
Text = Annotated[TextFormat, typer.Option("--format")]
ROWS_MEASURED = 1000
"""A table's columns are sized by its first rows, so that a large result can stream."""


def remember_memory(context: typer.Context, memory: MemoryOption = None) -> None:
    """Lets `--memory` stand before the command as well as after it."""
    context.default_map = {context.invoked_subcommand or "": {"memory": memory}}


def open_memory(address: str | None) -> "Memory":
    from saccade.daemon.shared import SharedMemory

    return SharedMemory(address)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def fail(message: str) -> None:
    say(f"error: {message}")


def printable(text: str) -> str:
    """Text from a file must not drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, ensure_ascii=False))


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], form: RowFormat) -> None:
    if form is RowFormat.json:
        count = 0
        for count, row in enumerate(rows, 1):
            text = json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False)
            print("[" if count == 1 else ",", text, sep="\n", end="")
        print("\n]" if count else "[]")
    elif form is RowFormat.csv:
        from saccade.outputs import as_text

        lines = ([as_text(_cell(value)) for value in row] for row in chain([columns], rows))
        csv.writer(sys.stdout, lineterminator="\n").writerows(lines)
    else:
        from saccade.memory.query_limits import next_rows

        cells = ([printable(_shown(value)) for value in row] for row in chain([columns], rows))
        first = next_rows(cells, ROWS_MEASURED)
        widths = [max(map(len, column)) for column in zip(*first, strict=True)]
        for line in chain(first[:1], [["-" * width for width in widths]], first[1:], cells):
            print("  ".join(map(str.ljust, line, widths)).rstrip())


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _shown(value: Any) -> str:
    return (
        "" if value is None else str(round(value, 4) if isinstance(value, float) else _cell(value))
    )


@contextmanager
def progress(total: float | None) -> Iterator[Callable[[str, float], None]]:
    """Yields `update(what, done)`. The bar shows on a terminal only, and leaves no trace."""
    if not sys.stderr.isatty():
        yield lambda what, done: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda what, done: bar.update(task, description=printable(what), completed=done)
