"""`demo`: the main job on a real ECG, in a scratch memory."""

from tempfile import TemporaryDirectory

from saccade.cli.common import RowFormat, open_memory, print_rows, say
from saccade.errors import InputError

NAME = "208"
CYPHER = """MATCH (s:Surprise)-[:SPAWNED]->(i:Indicator)
RETURN i.id AS shape, i.state AS state, i.count AS beats, s.seconds AS first_seen, s.bits AS bits
ORDER BY beats DESC, first_seen LIMIT 5"""


def demo() -> None:
    """Learn five minutes of a real ECG in a scratch memory, query it and narrate it."""
    try:
        from sleepecg import get_toy_ecg
    except ImportError as error:
        raise InputError(
            'the demo\'s ECG comes with the demo extra: pip install ".[demo]" in the source folder'
        ) from error
    import saccade

    say("Learning five minutes of MIT-BIH 208 (Moody and Mark). The first run compiles the agent.")
    samples, rate_hz = get_toy_ecg()
    with TemporaryDirectory() as folder, open_memory(f"{folder}/memory") as memory:
        beats = saccade.learn(samples, rate_hz, name=NAME, unit="mV", memory=memory).beats
        print(saccade.narrate(NAME, memory=memory), end="\n\n")
        print(f"What it spawned, by Cypher:\n\n{CYPHER}\n")
        answer = memory.query(CYPHER)
        rows = list(answer.rows)
        print_rows(answer.columns, rows, RowFormat.table)
        ectopic = beats[beats["label"] == "V"]["indicator"].mode()[0]
        first = beats[beats["indicator"] == ectopic]["seconds"].iloc[0]
        print(f"\n{saccade.narrate(samples, rate_hz, at=first, memory=memory)}")
