"""A process that commits numbered lessons and prints each number once it is acknowledged.

python -m tests.memory.writer ADDRESS FIRST LAST [LARGEST_FILE_BYTES]
"""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

from saccade.errors import StoreError
from saccade.memory import embedded
from saccade.memory.memory import Memory
from tests.memory import lessons

SIGHTINGS = 5


def numbered(n):
    new = {f"own-{n}": (lessons.vector(1000 + n), 1), "shared": (lessons.vector(999), SIGHTINGS)}
    beats = np.random.default_rng(n).bytes(2000)
    return lessons.lesson(f"n{n}", new, surprises=10, beats=beats)


def start(address, *numbers, **options):
    command = [sys.executable, "-m", __name__, str(address), *map(str, numbers)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2], **options
    )


def whole_numbers(memory):
    """The numbers of the lessons in the memory, each of which must be whole."""
    assert memory.check() == []
    cypher = "MATCH (r:Recording) WHERE r.name STARTS WITH 'n' RETURN r.name"
    found = {int(name[1:]) for [name] in memory.query(cypher).rows}
    for n in found:
        lesson = numbered(n)
        assert memory.recording(f"n{n}") == lesson.recording
        assert memory.surprises(f"rec-n{n}") == lesson.surprises
        assert len(memory.firings(f"rec-n{n}")) == len(lesson.firings)
    assert sum(shape.count for shape in memory.indicators(["shared"])) == SIGHTINGS * len(found)
    return found


def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def main(address, first, last, largest_file=None):
    """A limit on file size lifts after two failures, as when someone frees space."""
    embedded.PATIENCE_S = 600  # another writer's turn may be long on a busy machine
    failures = 0
    with Memory(address) as memory:
        if largest_file:
            limit_files(int(largest_file))
        for n in range(int(first), int(last)):
            try:
                if memory.commit(numbered(n)):
                    print(n, flush=True)
                if failures >= 2:
                    break
            except StoreError as error:
                print(n, error, file=sys.stderr)
                failures += 1
                if failures == 2:
                    limit_files(resource.RLIM_INFINITY)


if __name__ == "__main__":
    main(*sys.argv[1:])
