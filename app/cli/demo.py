"""`demo`: the main job on a real ECG, in a scratch memory."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from saccade.cli.common import RowFormat, open_memory, print_rows, say
from saccade.errors import InputError

NAME = "208"
CYPHER = """MATCH (s:Surprise)-[:SPAWNED]->(i:Indicator)
RETURN i.id AS shape, i.state AS state, i.count AS beats, s.seconds AS first_seen, s.bits AS bits
ORDER BY beats DESC, first_seen LIMIT 5"""


def demo(
    report: Annotated[
        Path, typer.Option(metavar="FILE", help="Where the HTML report goes.")
    ] = Path("saccade-demo.html"),
) -> None:
    """Learn five minutes of a real ECG in a scratch memory, narrate it and write its report."""
    try:
        from sleepecg import get_toy_ecg
    except ImportError as error:
        raise InputError(
            'the demo\'s ECG comes with the demo extra: pip install ".[demo]" in the source folder'
        ) from error
    import saccade
    from saccade.destinations import Destinations

    say("Learning five minutes of MIT-BIH 208 (Moody and Mark). The first run compiles the agent.")
    samples, rate_hz = get_toy_ecg()
    with TemporaryDirectory() as folder, open_memory(f"{folder}/memory") as memory:
        destinations = Destinations(memory)
        destinations.check(report)
        beats = saccade.learn(samples, rate_hz, name=NAME, unit="mV", memory=memory).beats
        story = saccade.narrate(samples, rate_hz, unit="mV", memory=memory)
        print(story, end="\n\n")
        print(f"What it spawned, by Cypher:\n\n{CYPHER}\n")
        answer = memory.query(CYPHER)
        rows = list(answer.rows)
        print_rows(answer.columns, rows, RowFormat.table)
        ectopic = beats[beats["label"] == "V"]["indicator"].mode()[0]
        first = beats[beats["indicator"] == ectopic]["seconds"].iloc[0]
        print(f"\n{saccade.narrate(samples, rate_hz, at=first, memory=memory)}", flush=True)
    with destinations.writing(report) as file:
        file.write(story.html().encode())
    say(f"\nThe report, with pictures of all this, is {report.resolve()}: open it in a browser.")
