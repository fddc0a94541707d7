"""The corpus names paths in /tmp, so its verdicts must not depend on what the machine has there."""

import pytest

from support.isolated_disk import IsolatedTempFileSystem


@pytest.fixture(autouse=True)
def hide_shared_temp_files(monkeypatch, tmp_path_factory, pytestconfig):
    # Self-protection looks for the installed package, and the checkout may itself be in /tmp.
    disk = IsolatedTempFileSystem([tmp_path_factory.getbasetemp(), pytestconfig.rootpath])
    monkeypatch.setattr("callfence.facts.workspace.LocalFileSystem", lambda: disk)
