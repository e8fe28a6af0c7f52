import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def trained(model):
    """Under a name with a space."""
    return Path(shutil.copy(model, model.with_name("the calls.model")))


@pytest.fixture
def here(tmp_path):
    Path("in").mkdir()
    return tmp_path
