import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public databases."""
    folder = os.environ.get("SACCADE_DATA")
    if not folder:
        pytest.skip("set SACCADE_DATA to the folder of public databases (docs/development.md)")
    return Path(folder).resolve()
