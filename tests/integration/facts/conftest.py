import pytest


@pytest.fixture
def clean_workspace(workspace):
    """A workspace whose uncommitted files are stashed."""
    workspace.run_git("stash", "-uq")
    return workspace
