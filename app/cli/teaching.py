"""`teach`, `review` and `label`."""

from contextlib import suppress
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
from saccade.cli.walking import refuse_options
from saccade.errors import InputError

AUTO = "auto"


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
        str | None,
        typer.Option(metavar="SECONDS | X,Y", help="Point at one example: a time, or a pixel."),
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
    labels: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Teach images from a CSV of file, label, x and y."),
    ] = None,
    size: Annotated[
        float | None,
        typer.Option(
            metavar="PIXELS", help="How large the thing at X,Y is. Default: the figure there."
        ),
    ] = None,
    zoom: Annotated[
        bool | None,
        typer.Option(help="Follow the size of objects in images. Default: if their sizes vary."),
    ] = None,
    learn_retina: Annotated[
        bool, typer.Option("--learn-retina", help="With --labels, learn the retina's lattice.")
    ] = False,
    fs: Rate = None,
    lead: LeadOption = None,
    memory: MemoryOption = None,
) -> None:
    """Teach from one pointer, from annotation files, or from labelled images."""
    from saccade.explain.phrases import listed, plural
    from saccade.ingest.image_files import is_image

    with open_memory(memory) as held, progress(None) as update:
        update("Reading", 0)

        def report(stage: str) -> None:
            update(f"Teaching {stage}", 0)

        if labels or any(map(is_image, paths)):
            from saccade.images.teaching import teach_images

            signal = {"cycle": cycle, "annotations": annotations, "fs": fs, "lead": lead}
            refuse_options("images", **signal, noise=noise, noise_seconds=noise_seconds)
            point = None if at is None else _numbers(at, "X,Y")
            taught = teach_images(
                paths,
                labels=labels,
                at=(point[0], point[1]) if point else None,
                name=name,
                size=size,
                learn_retina=learn_retina,
                zoom=zoom,
                memory=held,
                report=report,
            )
        else:
            from saccade import teaching

            refuse_options("signals", size=size, zoom=zoom, learn_retina=learn_retina or None)
            taught = teaching.teach(
                paths,
                fs,
                at=None if at is None else _numbers(at, "SECONDS")[0],
                name=name,
                cycle=cycle,
                annotations=annotations == AUTO or annotations or False,
                noise=noise or (),
                noise_seconds=noise_seconds,
                leads=lead or (),
                memory=held,
                report=report,
            )
    if taught.look_alikes is not None:
        alike = plural(taught.look_alikes, "look-alike")
        say(f"The pointer settled at {taught.seconds:.3f} s, among {alike}.")
    added = f"{plural(taught.prototypes, 'prototype')} and {plural(taught.controls, 'control')}"
    say(f"Taught {added}" + (f"; new: {listed(taught.families)}." if taught.families else "."))


def _numbers(text: str, form: str) -> list[float]:
    with suppress(ValueError):
        if text.count(",") == form.count(","):
            return [float(word) for word in text.split(",")]
    raise InputError(f"here --at takes {form}, not {text!r}")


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
    from saccade.reviewing import QUESTION_COLUMNS, questions
    from saccade.sources import Choice

    with open_memory(memory) as held:
        asked = questions(learned(path, Choice(fs, lead or ()), held), budget, held)
    print_rows(QUESTION_COLUMNS, ([row[name] for name in QUESTION_COLUMNS] for row in asked), form)


def label(
    words: Annotated[list[str], typer.Argument(metavar="INDICATOR=NAME... | PATH NAME")],
    at: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Label only this beat of PATH.")
    ] = None,
    subject: Annotated[
        str,
        typer.Option(
            metavar="ID", help="Whose beats a shape's label is for: a subject, or a recording."
        ),
    ] = "",
    fs: Rate = None,
    lead: LeadOption = None,
    memory: MemoryOption = None,
) -> None:
    """Answer `review`'s questions, label a shape or name a landmark; with --at, label one beat."""
    from saccade import reviewing
    from saccade.explain.phrases import plural

    if at is not None:
        if len(words) != 2:
            raise InputError("to label one beat: saccade label PATH NAME --at SECONDS")
        refuse_options("one beat", subject=subject or None)
        with open_memory(memory) as held:
            seconds = reviewing.label_beat(
                words[0], fs, at=at, name=words[1], leads=lead or (), memory=held
            )
        say(f"Labelled the beat at {seconds:.3f} s.")
        return
    if bare := [word for word in words if "=" not in word]:
        raise InputError(f"{bare[0]!r} is not of the form INDICATOR=NAME")
    answers = {key.strip(): name for key, name in (word.split("=", 1) for word in words)}
    with open_memory(memory) as held:
        told = reviewing.label(answers, subject=subject, memory=held)
    for sentence in told:
        say(sentence)
    if others := len(answers) - len(told):
        say(f"Labelled {plural(others, 'indicator')}.")
