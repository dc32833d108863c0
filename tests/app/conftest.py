import sys
from dataclasses import dataclass

import pytest

from saccade.cli import main


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The `saccade` command, in a folder and with a memory of the test's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SACCADE_MEMORY", str(tmp_path / "memory"))

    def run(*words, fails=False):
        monkeypatch.setattr(sys, "argv", ["saccade", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        ran = Ran(ended.value.code, *capsys.readouterr())
        assert bool(ran.code) == fails, ran.err
        return ran

    return run
