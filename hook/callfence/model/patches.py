"""Parse the `apply_patch` format, which Codex, Copilot CLI and OpenCode use to change files.

Each client tolerates different deviations. This parser accepts those that they interpret alike,
and rejects the others, so that no client changes a file that the result does not list.
"""

import re
from dataclasses import dataclass, field
from enum import StrEnum

FILE_HEADER = re.compile(r"\*\*\* (?P<action>Add|Delete|Update) File:(?P<path>.*)")
MOVE_PREFIX = "*** Move to:"
BEGIN_MARKER = "*** Begin Patch"
END_MARKER = "*** End Patch"
END_OF_FILE_MARKER = "*** End of File"
HUNK_PREFIX = "@@"


class PatchSyntaxError(ValueError):
    """The text is not a valid patch. The message says why."""


class FileAction(StrEnum):
    ADD = "Add"
    DELETE = "Delete"
    UPDATE = "Update"


@dataclass
class Hunk:
    """Both lists include the context lines."""

    old_lines: list[str] = field(default_factory=list)
    new_lines: list[str] = field(default_factory=list)


@dataclass
class FileChange:
    action: FileAction
    path: str
    destination: str = ""  # where an updated file is moved to
    hunks: list[Hunk] = field(default_factory=list)  # an added file has at most one


def parse_patch(text: str) -> list[FileChange]:
    """Return the changes in `text`, which may be a here-document. Raises `PatchSyntaxError`."""
    changes: list[FileChange] = []
    is_inside_patch = False
    for line_number, raw_line in enumerate(text.split("\n"), 1):
        line = raw_line.removesuffix("\r")
        is_indented = line != line.lstrip()
        is_in_update = bool(changes) and changes[-1].action is FileAction.UPDATE
        if header := FILE_HEADER.fullmatch(line.strip()):
            if not is_inside_patch or (is_indented and is_in_update):
                raise PatchSyntaxError(f"line {line_number} may or may not be a file header")
            changes.append(FileChange(FileAction(header["action"]), header["path"].strip()))
        elif line.strip() in (BEGIN_MARKER, END_MARKER) and not (is_indented and is_in_update):
            is_inside_patch = line.strip() == BEGIN_MARKER
        elif is_inside_patch and not _add_line(changes[-1] if changes else None, line):
            raise PatchSyntaxError(f"line {line_number} is not a header or a line of a hunk")
    if not changes or not all(change.path for change in changes):
        raise PatchSyntaxError(f"it needs `{BEGIN_MARKER}`, and a path in each file header")
    return changes


def list_patch_paths(text: str) -> list[str]:
    """Return each path that `text` changes, or an empty list if it is not a valid patch."""
    try:
        changes = parse_patch(text)
    except PatchSyntaxError:
        return []
    paths = (path for change in changes for path in (change.path, change.destination) if path)
    return list(dict.fromkeys(paths))


def _add_line(change: FileChange | None, line: str) -> bool:
    """Add `line` to the body of `change`. Return False if it is invalid there."""
    if change is None or change.action is FileAction.DELETE:
        return not line.strip()
    if change.action is FileAction.ADD and not line.startswith("+"):
        return not line.strip()
    if line.startswith(MOVE_PREFIX) and not (change.hunks or change.destination):
        change.destination = line.removeprefix(MOVE_PREFIX).strip()
    elif line.startswith(HUNK_PREFIX):
        change.hunks.append(Hunk())
    elif line[:1] in ("", " ", "+", "-"):
        if not change.hunks:
            change.hunks.append(Hunk())
        if not line.startswith("+"):
            change.hunks[-1].old_lines.append(line[1:])
        if not line.startswith("-"):
            change.hunks[-1].new_lines.append(line[1:])
    else:
        return line.strip() == END_OF_FILE_MARKER
    return True
