"""`teach`, `review` and `label`."""

from typing import Annotated

import typer

from saccade.cli.common import (
    LeadOption,
    MemoryOption,
    Rate,
    RowFormat,
    Rows,
    open_memory,
    print_rows,
    progress,
    say,
)
from saccade.errors import InputError

AUTO = "auto"
QUESTION_COLUMNS = ("indicator", "record", "sample", "count", "seconds", "lead", "shape", "guess")


def with_default_annotations(arguments: list[str]) -> list[str]:
    """Typer has no option whose value may be left out, so a bare `--annotations` is given one."""
    following = [*arguments[1:], "-"]
    return [
        f"{word}={AUTO}"
        if word == "--annotations" and not after.lstrip(".").replace("_", "").isalnum()
        else word
        for word, after in zip(arguments, following, strict=False)
    ]


def teach(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...")],
    at: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Point at one example.")
    ] = None,
    name: Annotated[str | None, typer.Option("--name", help="What the pointer shows.")] = None,
    cycle: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="The typical time between events. Default: measured around the pointer.",
        ),
    ] = None,
    annotations: Annotated[
        str | None,
        typer.Option(
            metavar="[EXT]",
            help="Teach from WFDB annotations. No EXT: LUDB's per-lead files, else atr.",
        ),
    ] = None,
    noise: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Repeatable. Recordings of noise alone."),
    ] = None,
    noise_seconds: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Use only the start of each noise recording."),
    ] = None,
    fs: Rate = None,
    lead: LeadOption = None,
    memory: MemoryOption = None,
) -> None:
    """Teach from one pointer, or from annotation files."""
    from saccade import teaching
    from saccade.explain.phrases import listed, plural

    with open_memory(memory) as held, progress(None) as update:
        update("Reading", 0)
        taught = teaching.teach(
            paths,
            fs,
            at=at,
            name=name,
            cycle=cycle,
            annotations=annotations == AUTO or annotations or False,
            noise=noise or (),
            noise_seconds=noise_seconds,
            leads=lead or (),
            memory=held,
            report=lambda stage: update(f"Teaching {stage}", 0),
        )
    if taught.look_alikes is not None:
        say(
            f"The pointer settled at {taught.seconds:.3f} s, among {plural(taught.look_alikes, 'look-alike')}."
        )
    new = f"; new: {listed(taught.families)}" if taught.families else ""
    say(
        f"Taught {plural(taught.prototypes, 'prototype')} and {plural(taught.controls, 'control')}{new}."
    )


def review(
    path: Annotated[str, typer.Argument(help="A learned recording: its path or its name.")],
    budget: Annotated[int, typer.Option(metavar="N", help="How many questions.")] = 10,
    form: Rows = RowFormat.table,
    fs: Rate = None,
    lead: LeadOption = None,
    memory: MemoryOption = None,
) -> None:
    """List the beats whose labels would tell the most. Answer with `label`."""
    from saccade.learned import learned
    from saccade.reviewing import questions
    from saccade.sources import Choice

    with open_memory(memory) as held:
        asked = questions(learned(path, Choice(fs, lead or ()), held), budget, held)
    print_rows(QUESTION_COLUMNS, ([row[name] for name in QUESTION_COLUMNS] for row in asked), form)


def label(
    words: Annotated[list[str], typer.Argument(metavar="INDICATOR=NAME... | PATH NAME")],
    at: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Label only this beat of PATH.")
    ] = None,
    fs: Rate = None,
    lead: LeadOption = None,
    memory: MemoryOption = None,
) -> None:
    """Answer `review`'s questions or name indicators; or, with --at, override one beat."""
    from saccade import reviewing
    from saccade.explain.phrases import plural

    if at is not None:
        if len(words) != 2:
            raise InputError("to label one beat: saccade label PATH NAME --at SECONDS")
        with open_memory(memory) as held:
            seconds = reviewing.label_beat(
                words[0], fs, at=at, name=words[1], leads=lead or (), memory=held
            )
        say(f"Labelled the beat at {seconds:.3f} s.")
        return
    if bare := [word for word in words if "=" not in word]:
        raise InputError(f"{bare[0]!r} is not of the form INDICATOR=NAME")
    answers = dict(word.split("=", 1) for word in words)
    with open_memory(memory) as held:
        reviewing.label({key.strip(): name for key, name in answers.items()}, memory=held)
    say(f"Labelled {plural(len(answers), 'indicator')}.")
