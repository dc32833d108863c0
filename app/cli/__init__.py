"""The `saccade` command. Its modules import numeric libraries only once a command runs."""

import gc
import os
import sys

import typer

from saccade.cli import demo, looking, serving, teaching, upkeep, walking
from saccade.cli.common import fail, remember_memory
from saccade.errors import SaccadeError

app = typer.Typer(
    help="A graph memory that learns signals the way an eye reads a scene, and says why.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback()(remember_memory)
for command in (
    demo.demo,
    upkeep.init,
    teaching.teach,
    walking.learn,
    walking.annotate,
    teaching.review,
    teaching.label,
    looking.narrate,
    looking.plot,
    looking.query,
    serving.serve,
    serving.page,
    upkeep.status,
    upkeep.check,
    upkeep.export,
    upkeep.import_,
    upkeep.backup,
    upkeep.forget,
):
    app.command(command.__name__.rstrip("_"))(command)


def main() -> None:
    # The batches of a walk are too small for threads to repay their start and their spinning.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Imports make many objects and little garbage; collecting it is much of a short run.
    gc.set_threshold(500_000)
    try:
        app(teaching.with_default_annotations(sys.argv[1:]), prog_name="saccade")
    except SaccadeError as error:
        fail(str(error))
        sys.exit(1)
    except OSError as error:
        fail(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
        sys.exit(1)
