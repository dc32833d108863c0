import json
import warnings

import pytest

from saccade.daemon.ledger import Job
from saccade.daemon.walker import Walker
from saccade.errors import InputError
from saccade.memory.memory import Memory


class Warns:
    """In the process that unpickles it."""

    def __reduce__(self):
        return warnings.warn, ("beware",)


def test_a_warning_of_the_walker_is_logged_as_json(tmp_path, capfd):
    job, walker = (
        Job("1", "upload", "queued", "a", str(tmp_path / "a.csv"), cause=Warns()),
        Walker(),
    )
    try:
        with Memory() as memory, pytest.raises(InputError, match="no such file"):
            walker.walk(job, memory.snapshot())
    finally:
        walker.stop()
    [event] = map(json.loads, capfd.readouterr().err.splitlines())
    assert (event["level"], "beware" in event["event"]) == ("warning", True)
