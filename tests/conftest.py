import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")  # each core has its own test process


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="a skipped test fails")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def no_memory_of_the_user(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SACCADE_MEMORY", str(tmp_path_factory.mktemp("default") / "memory"))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public databases."""
    folder = os.environ.get("SACCADE_DATA")
    if not folder:
        pytest.skip("set SACCADE_DATA to the folder of public databases (docs/development.md)")
    return Path(folder).resolve()
