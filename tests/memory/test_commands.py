import json

from typer.testing import CliRunner

from saccade.cli import app
from saccade.errors import StoreError
from tests.memory.probes import tamper


def run(*arguments, memory):
    return CliRunner().invoke(app, [*map(str, arguments), "--memory", str(memory)])


def test_a_memory_is_moved_inspected_and_made_to_forget(embedded, folder, tmp_path):
    embedded.close()
    file, copy = tmp_path / "out.saccade", tmp_path / "copy"
    assert run("export", file, memory=folder).exit_code == 0
    assert run("init", "--blank", memory=copy).exit_code == 0
    refusal = run("import", file, memory=copy).exception
    assert isinstance(refusal, StoreError) and "--replace" in str(refusal)
    assert run("import", file, "--replace", memory=copy).exit_code == 0
    assert "recordings: 3" in run("status", memory=copy).stdout
    told = run("forget", "a", memory=copy).stdout
    assert "surprises 4, indicators 1" in told and "other recordings alone: normal." in told
    assert json.loads(run("status", "--format", "json", memory=copy).stdout)["recordings"] == 2


def test_check_exits_with_1_on_damage(embedded, folder):
    embedded.close()
    assert run("check", memory=folder).exit_code == 0
    tamper(embedded, "MATCH (i:Indicator {id: 'odd'}) SET i.count = 7")
    embedded.close()
    result = run("check", memory=folder)
    assert result.exit_code == 1 and "indicator odd" in result.stdout
