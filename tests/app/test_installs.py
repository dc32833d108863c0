"""Installs that cannot cache, whose cache is damaged, or that lack a system library."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

MODULE = """
from saccade.agent.compiling import compiled

@compiled
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.fixture
def run_module(tmp_path):
    """Runs a compiled function in a new process, and gives its result and whether it was cached."""
    (tmp_path / "loops.py").write_text(MODULE)

    def run_module(**variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
        command = [sys.executable, tmp_path / "loops.py"]
        return subprocess.check_output(command, env=environment, text=True).split()

    return run_module


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_empty_cache_file_is_made_again(run_module, tmp_path, suffix):
    run_module()
    [cached] = tmp_path.glob(f"__pycache__/*.{suffix}")
    cached.write_bytes(b"")
    assert [run_module(), run_module()] == [["42", "0"], ["42", "1"]]


def test_with_no_writable_install_or_home_a_private_temporary_folder_serves(run_module, tmp_path):
    (blocked := tmp_path / "__pycache__").touch()  # a file in the way stops root too
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocked)) | {"TMPDIR": str(tmp_path)}
    assert [run_module(**variables), run_module(**variables)] == [["42", "0"], ["42", "1"]]
    next(tmp_path.glob("saccade-compiled-*")).chmod(0o777)
    assert run_module(**variables) == ["42", "0"]


@pytest.mark.skipif(sys.platform != "linux", reason="it hides a library from Linux's loader")
def test_a_missing_openssl_is_named_with_its_cure_and_is_no_damage(run, tmp_path):
    run("init")
    before = sorted(Path("memory").iterdir())
    (tmp_path / "libssl.so.3").write_text("not a library")
    command = [sys.executable, "-m", "saccade", "status"]
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    ran = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ran.returncode == 1
    assert ran.stderr.startswith("error: the embedded store needs OpenSSL 3")
    assert "brew install openssl@3" in ran.stderr
    assert sorted(Path("memory").iterdir()) == before


def test_a_home_that_may_not_be_entered_reads_as_the_starter(run, monkeypatch, tmp_path):
    for variable in ("SACCADE_MEMORY", "XDG_DATA_HOME"):
        monkeypatch.delenv(variable, raising=False)
    (home := tmp_path / "home").touch(0o600)  # not even root may enter this
    monkeypatch.setenv("HOME", str(home))
    assert run("status").out.startswith("memory: /nonexistent/")
