import pytest

from support.installation import Installation


@pytest.fixture
def installation(workspace, tmp_path):
    return Installation(workspace, tmp_path)
