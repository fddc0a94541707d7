"""Formats what a call changed in one file as a redacted unified diff."""

import difflib
import os
import stat
from collections.abc import Collection

from callfence.cli.context import get_app_paths
from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.known_secrets import load_project_secrets
from callfence.secrets.redaction import REDACTED, redact_texts
from callfence.snapshots import journal
from callfence.snapshots.database import Database
from callfence.snapshots.former_secrets import load_former_secrets
from callfence.snapshots.records import Area, Version
from callfence.snapshots.restorer import Restorer
from callfence.snapshots.undo_plan import UndoStep

MAX_DIFFED_BYTES = 200_000  # `difflib` takes quadratic time


def list_project_secrets(database: Database, project_dir: str) -> set[str]:
    """Return the secrets that the project has now, and those that its recorded changes replaced."""
    home = get_app_paths().home
    changes = journal.list_changes_under(database, os.path.realpath(project_dir))
    secrets = load_project_secrets(project_dir, project_dir, home, os.environ)
    return {secret.value for secret in [*secrets, *load_former_secrets(database, changes, home)]}


def format_diff(
    restorer: Restorer, step: UndoStep, name: str, known_secrets: Collection[str]
) -> list[str]:
    """Return the lines of the diff, or a line that says why there is none."""
    if step.area is Area.REF:
        return []
    lines = []
    if step.before.exists and step.after.exists and step.before.mode != step.after.mode:
        lines.append(f"mode {stat.filemode(step.before.mode)} → {stat.filemode(step.after.mode)}")
    old_text = _read_text(restorer, step, step.before)
    new_text = _read_text(restorer, step, step.after)
    if old_text is None or new_text is None:
        return [*lines, "(binary, large or unsaved content is not shown)"]
    redacted_texts = redact_texts([old_text, new_text], known_secrets)
    diff_lines = list(
        difflib.unified_diff(
            redacted_texts[old_text].splitlines(),
            redacted_texts[new_text].splitlines(),
            f"{name} (before)",
            f"{name} (after)",
            lineterm="",
        )
    )
    if old_text != new_text and not diff_lines:
        return [*lines, "(only redacted values or line endings differ)"]
    if _is_secret_path(step.path):
        diff_lines[2:] = map(_redact_line, diff_lines[2:])
    return lines + diff_lines


def _read_text(restorer: Restorer, step: UndoStep, version: Version) -> str | None:
    if not version.content_id:
        return ""
    chunks = restorer.read_chunks(step, version)
    content = None if chunks is None else next(iter(chunks))
    if content is None or len(content) > MAX_DIFFED_BYTES or b"\0" in content:
        return None
    return content.decode(errors="replace")


def _is_secret_path(path: str) -> bool:
    return has_category(path, FileCategory.SECRET, get_app_paths().home) and not has_category(
        path, FileCategory.PUBLIC
    )


def _redact_line(line: str) -> str:
    """In a secret file any value may be a secret, so keep only a variable's name."""
    if line.startswith("@@") or not line[1:].strip():
        return line
    name, separator, value = line[1:].partition("=")
    is_assignment = name.removeprefix("export ").strip().isidentifier() and value.strip("=")
    return line[0] + (name + separator if is_assignment else "") + REDACTED
