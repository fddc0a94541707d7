"""Helpers for tests that compare verdicts across states of a workspace."""

import os
import time

ENV_WITH_SECRET = "API_TOKEN=fake-Lm27Rw5Tn3Jd81xQ0v\n"


def get_verdicts(workspace, *commands, **fields):
    """Return the verdicts on `commands`, separated by spaces."""
    return " ".join(workspace.get_verdict(command, **fields) for command in commands)


def create_project_fields(directory):
    """Return the call fields that make `directory` the project and the working directory."""
    return {"cwd": str(directory), "project_dir": str(directory)}


def write_current_file(path, text, seconds_ahead=0):
    """Write `path` with a modification time of now, unlike `Workspace.write_files`."""
    path.write_text(text)
    timestamp = time.time() + seconds_ahead
    os.utime(path, (timestamp, timestamp))
