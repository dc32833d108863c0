"""`learn` and `annotate`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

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
from saccade.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Callable

    from saccade.batch import Report

Paths = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Files, WFDB records, images or folders.")
]


def _file(what: str) -> object:
    text = f"Write {what} as CSV, or Parquet by extension; - is stdout."
    return typer.Option(metavar="FILE", help=text)


def _command(learning: bool) -> "Callable[..., None]":
    def command(
        paths: Paths,
        waves: Annotated[Path | None, _file("every landmark")] = None,
        beats: Annotated[Path | None, _file("every beat")] = None,
        peaks: Annotated[Path | None, _file("where the beats are, and no more (faster),")] = None,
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
        objects: Annotated[Path | None, _file("the objects in images")] = None,
        redraw: Annotated[
            Path | None,
            typer.Option(metavar="DIR", help="Draw each image again from its concepts, as PNG."),
        ] = None,
        fixations: Annotated[
            int | None,
            typer.Option(
                metavar="N", help="The most places to seek taught objects at. Default: 8."
            ),
        ] = None,
        fs: Rate = None,
        lead: LeadOption = None,
        subject: Subject = "",
        form: Text = TextFormat.text,
        memory: MemoryOption = None,
    ) -> None:
        from dataclasses import asdict

        from saccade.batch import Batch, run_batch
        from saccade.destinations import STDOUT
        from saccade.images.sources import are_images
        from saccade.ingest import find_recordings
        from saccade.sources import Choice

        named = {"waves": waves, "beats": beats, "peaks": peaks}
        named |= {"summary": summary, "unreadable": unreadable}
        if objects or redraw or are_images(paths, memory):
            signal = {"wfdb": wfdb, "each_lead": each_lead or None, "fs": fs, "lead": lead}
            refuse_options("images", **named, **signal, jobs=jobs, scheduler=scheduler)
            if not (learning or objects or redraw or form is TextFormat.json):
                objects = STDOUT
            _walk_images(paths, objects, redraw, fixations, learning, subject, form, memory)
        refuse_options("signals", fixations=fixations)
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
                for note in report.notes:
                    say(f"{report.record}: {note}")
                if form is TextFormat.json:
                    reports.append(asdict(report))
        if form is TextFormat.json:
            print_json(reports)
        raise typer.Exit(failed)

    command.__name__ = "learn" if learning else "annotate"
    command.__doc__ = (
        "Walk recordings or images, record surprise, spawn, discover, and commit each."
        if learning
        else "Find beats and waves, or objects; the memory is unchanged. By default, to stdout."
    )
    return command


def refuse_options(kind: str, **options: object) -> None:
    """Those that were given do not apply to this kind of input."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {kind}")


def _walk_images(
    paths: list[str],
    objects: Path | None,
    redraw: Path | None,
    fixations: int | None,
    learning: bool,
    subject: str,
    form: TextFormat,
    memory: str | None,
) -> NoReturn:
    from dataclasses import asdict

    from saccade.agent.images.search import FIXATIONS
    from saccade.explain.phrases import plural
    from saccade.images.batch import ImageBatch, run_images
    from saccade.ingest.image_files import find_images

    most = FIXATIONS if fixations is None else fixations
    batch = ImageBatch(find_images(paths), objects, redraw, most, learning, subject)
    with open_memory(memory) as held, progress(len(batch.images)) as update:
        tally = run_images(batch, held, update)
    for error in tally.errors:
        fail(error)
    for note in tally.notes:
        say(note)
    parts = [plural(tally.objects, "object")]
    if learning:
        parts += [plural(tally.surprises, "surprise"), plural(len(tally.spawned), "new concept")]
        parts += [plural(len(tally.discovered), "new composite")]
        parts += [f"{tally.images - tally.learned:,} learned before"] * (
            tally.learned < tally.images
        )
    say(f"{plural(tally.images, 'image')}: {', '.join(parts)}")
    if form is TextFormat.json:
        print_json(asdict(tally))
    raise typer.Exit(bool(tally.errors))


def _line(report: "Report") -> str:
    from saccade.explain.phrases import duration, listed, plural

    parts = [plural(report.beats, "beat")]
    if report.unreadable_seconds:
        parts.append(f"{duration(report.unreadable_seconds)} unreadable")
    if report.learned:
        parts += [plural(report.surprises, "surprise"), plural(len(report.spawned), "new shape")]
        parts += [f"discovered {listed(report.discovered)}"] if report.discovered else []
    elif report.learned is False and report.beats:
        parts.append("learned before" + ", so the memory is unchanged" * (not report.notes))
    return f"{report.record}: {', '.join(parts)}"


learn, annotate = _command(True), _command(False)
