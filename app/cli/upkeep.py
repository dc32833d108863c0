"""`init`, `status`, `check`, `export`, `import`, `backup` and `forget`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from saccade.cli.common import (
    MemoryOption,
    Text,
    TextFormat,
    open_memory,
    print_json,
    printable,
    say,
)
from saccade.errors import StoreError


def init(
    blank: Annotated[bool, typer.Option("--blank", help="Start with nothing.")] = False,
    memory: MemoryOption = None,
) -> None:
    """Create a memory from the starter, or an empty one."""
    with open_memory(memory) as held:
        held.create(blank)
        say(f"Created {'a blank' if blank else 'the starter'} memory at {held.address}")


def status(form: Text = TextFormat.text, memory: MemoryOption = None) -> None:
    """Show where the memory is and how much it holds."""
    with open_memory(memory) as held:
        facts = held.status()
    if form is TextFormat.json:
        print_json(facts)
    else:
        _show(facts)


def check(form: Text = TextFormat.text, memory: MemoryOption = None) -> None:
    """Verify the graph and its index. Exits with 1 on damage."""
    with open_memory(memory) as held:
        faults = held.check()
    if form is TextFormat.json:
        print_json({"faults": faults})
    else:
        print("\n".join(map(printable, faults)) or "The memory is sound.")
    raise typer.Exit(bool(faults))


def export(
    file: Annotated[Path, typer.Argument(help="A portable file, or GraphML if named *.graphml.")],
    memory: MemoryOption = None,
) -> None:
    """Write the whole memory to one file."""
    with open_memory(memory) as held:
        held.export(file)
    say(f"Wrote {file}")


def import_(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Back up the memory that is there, and replace it.")
    ] = False,
    memory: MemoryOption = None,
) -> None:
    """Make a memory from an exported file."""
    with open_memory(memory) as held:
        if held.exists() and not replace:
            raise StoreError(f"there is a memory at {held.address} already; --replace replaces it")
        held.restore(file, replace)
        say(f"Imported {file} to {held.address}")


def backup(memory: MemoryOption = None) -> None:
    """Export the memory into its own folder of backups, and delete the routine ones beyond five."""
    with open_memory(memory) as held:
        print(printable(str(held.backup())))


def forget(
    recording: Annotated[str, typer.Argument(help="Its name or id.")],
    form: Text = TextFormat.text,
    memory: MemoryOption = None,
) -> None:
    """Remove a recording, and all that only it supported, from the memory and its backups."""
    with open_memory(memory) as held:
        report = held.forget(recording)
    if form is TextFormat.json:
        print_json(report)
    else:
        print("\n".join(map(printable, _forgotten(report))))


def _forgotten(report: Mapping[str, Any]) -> Iterator[str]:
    from saccade.explain.phrases import plural

    yield f"Forgot {report['name']} ({report['recording']})."
    counts = {k: len(v) if isinstance(v, list) else v for k, v in report["removed"].items()}
    backups = counts.pop("backups")
    yield f"Removed with it: {', '.join(f'{k} {count}' for k, count in counts.items())}."
    yield "Its share of every count and of every control's trials was subtracted."
    if backups:
        yield f"It was taken out of {plural(backups, 'backup')}; all else in them stays."
    if shared := report["rederived"]:
        yield f"Averaged again from the other recordings alone: {', '.join(shared)}."
    if remaining := report["remaining"]:
        yield f"Fitted to it, and kept since other recordings use them: {', '.join(remaining)}."
    else:
        yield "No average or fit that was learned from it remains."
    yield f"Not reached: {'; '.join(report['beyond_reach'])}."


def _show(facts: Mapping[str, Any], indent: str = "") -> None:
    for key, value in facts.items():
        name = f"{indent}{key.replace('_', ' ')}:"
        if isinstance(value, Mapping) and value:
            print(name)
            _show(value, f"{indent}  ")
        elif isinstance(value, list | Mapping):
            print(printable(f"{name} {', '.join(map(str, value)) or 'none'}"))
        elif isinstance(value, bool):
            print(name, "yes" if value else "no")
        else:
            print(printable(f"{name} {value}"))
