"""Every command as a whole process, on small and large inputs and on a large memory.

python -m benchmarks.commands DATA [PART...]
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import saccade
from benchmarks import shape_scenes
from benchmarks.common import cost_of, holter, run_parts, show
from benchmarks.images import write_scenes
from benchmarks.images_shapes import write
from saccade import migrations
from saccade.memory import portable
from tests.memory.growth import grown

NOISY = "mitdb/203"
TIMES_THE_STARTER = 100


def seconds(memory: Path, *words: object) -> float:
    return cost_of("-m", "saccade", *words, "--memory", memory).seconds


def on_a_recording(record: Path, memory: Path) -> dict[str, float]:
    name, out = record.name, memory.with_name("out")
    lines = {
        "annotate": ["annotate", record, "--beats", f"{out}.csv"],
        "learn": ["learn", record],
        "review": ["review", name],
        "label --at": ["label", name, "V", "--at", first_beats(record)[2]],
        "narrate": ["narrate", name],
        "narrate --at": ["narrate", name, "--at", 5],
        "narrate, HTML": ["narrate", name, "--output", f"{out}.html"],
        "plot --at, PNG": ["plot", name, "--at", 5, "--output", f"{out}.png"],
        "narrate the memory": ["narrate"],
        "query": ["query", "MATCH (s:Surprise) RETURN s.id, s.bits ORDER BY s.bits DESC LIMIT 100"],
        "status": ["status"],
        "check": ["check"],
        "export": ["export", f"{out}.saccade"],
    }
    times = {title: seconds(memory, *words) for title, words in lines.items()}
    times["import"] = seconds(memory.with_name(f"{memory.name} copy"), "import", f"{out}.saccade")
    return times | {"forget": seconds(memory, "forget", name)}


def from_a_pointer(record: Path, memory: Path) -> dict[str, float]:
    seconds(memory, "init", "--blank")
    at = first_beats(record)[2]
    return {
        "teach --at": seconds(memory, "teach", record, "--at", at, "--name", "mark"),
        "learn, discovering": seconds(memory, "learn", record),
    }


def first_beats(record: Path) -> list[float]:
    return saccade.find_peaks(record)["seconds"].head().tolist()


def large_memory(data: Path, memory: Path) -> Path:
    """The starter with synthetic shapes, and as many surprises, in recordings of 100 each."""
    file = memory.with_suffix(".saccade")
    with saccade.Memory() as starter:
        starter.export(file)
        count, width = starter.status()["indicators"], starter.snapshot().shapes.width
    story = saccade.narrate(data / NOISY).data["surprises"][0]
    shapes = TIMES_THE_STARTER * count
    contents = grown(portable.read(file), shapes, shapes, width, story)
    portable.write(large := memory.with_name("grown.saccade"), contents, migrations.latest())
    seconds(memory, "import", large)
    print(f"The large memory has {shapes:,} shapes", flush=True)
    return memory


def signals(data: Path) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        records = {"10 s": data / "ludb/1", "30 min, noisy": data / NOISY}
        records["24 hours"] = holter(data / "mitdb", folder)
        rows = {
            title: on_a_recording(record, folder / title)
            | from_a_pointer(record, folder / f"{title} blank")
            for title, record in records.items()
        }
    show("Signals, seconds", pd.DataFrame(rows))


def large(data: Path) -> None:
    with TemporaryDirectory() as scratch:
        times = on_a_recording(data / NOISY, large_memory(data, Path(scratch, "large")))
    show("30 noisy minutes, in the large memory, seconds", pd.DataFrame({"large": times}))


def endpoints(data: Path) -> None:
    command = [sys.executable, "-m", "benchmarks.daemon_endpoints"]
    with TemporaryDirectory() as scratch:
        for memory in ([], [str(large_memory(data, Path(scratch, "large")))]):
            subprocess.run(
                command + memory, check=True, env=os.environ | {"SACCADE_DATA": str(data)}
            )


def images(data: Path) -> None:
    mnist, random, rows = np.load(data / "mnist/mnist.npz"), np.random.default_rng(3), {}
    for count in (20, 2000):
        with TemporaryDirectory() as scratch:
            digits, shapes, kinds, concepts, out = (Path(scratch, name) for name in "abcde")
            write_scenes(digits, mnist["x_train"][:count], mnist["y_train"][:count])
            write(shapes, [shape_scenes.scene(random) for _ in range(count)])
            for memory in (kinds, concepts):
                seconds(memory, "init", "--blank")
            one = shapes / "00000.png"
            lines = {
                "teach --labels": [kinds, "teach", digits, "--labels", digits / "labels.csv"],
                "annotate digits": [kinds, "annotate", digits],
                "learn shapes": [concepts, "learn", shapes],
                "annotate shapes": [concepts, "annotate", shapes],
                "narrate": [concepts, "narrate", one],
                "narrate, HTML": [concepts, "narrate", one, "--output", f"{out}.html"],
            }
            rows[f"{count} images"] = {title: seconds(*words) for title, words in lines.items()}
    show("Images, seconds", pd.DataFrame(rows))


if __name__ == "__main__":
    run_parts(__doc__, signals, large, endpoints, images)
