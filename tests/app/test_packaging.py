"""Installed as users install it, and run from a folder with an `agent.py` of its own."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def uv(*words):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "--no-config", *words], check=True)


def wheel(folder):
    uv("build", "--out-dir", folder, ROOT)
    (path,) = folder.glob("*.whl")
    with zipfile.ZipFile(path) as archive:
        tops = {name.split("/")[0] for name in archive.namelist()}
        assert {top for top in tops if not top.endswith(".dist-info")} == {"saccade"}
        assert archive.getinfo("saccade/memory/starter.saccade").file_size < 10e6
    return path.as_uri()


@pytest.mark.parametrize("source", [wheel, lambda folder: f"git+{ROOT.as_uri()}"])
def test_an_install_runs_the_main_job(tmp_path, source):
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    wanted = f"saccadic-memory[demo] @ {source(tmp_path)}"
    uv("pip", "install", "--python", tmp_path / "venv", wanted)
    for name in ("agent", "memory", "ingest"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    ran = subprocess.run(
        [tmp_path / "venv/bin/python", "-m", "saccade", "demo"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    assert "SPAWNED" in ran.stdout
    assert "bits" in ran.stdout
