"""`learn` and `annotate`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from saccade.cli.common import (
    LeadOption,
    MemoryOption,
    Rate,
    Subject,
    Text,
    TextFormat,
    fail,
    open_memory,
    print_json,
    progress,
    say,
)

if TYPE_CHECKING:
    from collections.abc import Callable

    from saccade.batch import Report

Paths = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Files, WFDB records or folders.")
]


def _file(what: str) -> object:
    text = f"Write {what} as CSV, or Parquet by extension; - is stdout."
    return typer.Option(metavar="FILE", help=text)


def _command(learning: bool) -> "Callable[..., None]":
    def command(
        paths: Paths,
        waves: Annotated[Path | None, _file("every landmark")] = None,
        beats: Annotated[Path | None, _file("every beat")] = None,
        summary: Annotated[Path | None, _file("the Holter summary")] = None,
        unreadable: Annotated[Path | None, _file("the unreadable stretches")] = None,
        wfdb: Annotated[
            Path | None, typer.Option(metavar="DIR", help="Write WFDB annotation files.")
        ] = None,
        each_lead: Annotated[
            bool, typer.Option("--each-lead", help="Treat leads as unrelated signals.")
        ] = False,
        jobs: Annotated[
            int | None,
            typer.Option(metavar="N", min=1, help="Walk in N worker processes. Resumable."),
        ] = None,
        scheduler: Annotated[
            str | None,
            typer.Option(metavar="ADDRESS", help="Walk on this Dask cluster. Resumable."),
        ] = None,
        fs: Rate = None,
        lead: LeadOption = None,
        subject: Subject = "",
        form: Text = TextFormat.text,
        memory: MemoryOption = None,
    ) -> None:
        from dataclasses import asdict

        from saccade.batch import Batch, run_batch
        from saccade.ingest import find_recordings
        from saccade.outputs import STDOUT
        from saccade.sources import Choice

        named = {"waves": waves, "beats": beats, "summary": summary, "unreadable": unreadable}
        files = {name: path for name, path in named.items() if path}
        if not (learning or files or wfdb or form is TextFormat.json):
            files["beats"] = STDOUT
        batch = Batch(
            find_recordings(paths),
            Choice(fs, lead or ()),
            files,
            wfdb,
            subject,
            each_lead,
            learning,
            jobs,
            scheduler,
        )
        reports, failed = [], False
        with (
            open_memory(memory) as held,
            progress(len(batch.recordings)) as update,
            closing(run_batch(batch, held, update)) as running,
        ):
            for report in running:
                failed |= report.error is not None
                fail(report.error) if report.error else say(_line(report))
                if form is TextFormat.json:
                    reports.append(asdict(report))
        if form is TextFormat.json:
            print_json(reports)
        raise typer.Exit(failed)

    command.__name__ = "learn" if learning else "annotate"
    command.__doc__ = (
        "Walk recordings, record surprise, spawn and discover, and commit each to the memory."
        if learning
        else "Find beats and waves; the memory is unchanged. By default, beats go to stdout."
    )
    return command


def _line(report: "Report") -> str:
    from saccade.explain.phrases import duration, listed, plural

    parts = [plural(report.beats, "beat")]
    if report.unreadable_seconds:
        parts.append(f"{duration(report.unreadable_seconds)} unreadable")
    if report.learned:
        parts += [plural(report.surprises, "surprise"), plural(len(report.spawned), "new shape")]
        parts += [f"discovered {listed(report.discovered)}"] if report.discovered else []
    elif report.learned is False and report.beats:
        parts.append("learned before, so the memory is unchanged")
    return f"{report.record}: {', '.join(parts)}"


learn, annotate = _command(True), _command(False)
