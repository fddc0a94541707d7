"""Agent-neutral operations. An adapter translates each tool call into a sequence of these.

A path is absolute, or relative to the call's working directory. It may start with `~`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple


class RunShell(NamedTuple):
    script: str  # for bash or zsh


class RunUnsupportedShell(NamedTuple):
    """A script in a language that callfence does not parse, such as PowerShell."""

    script: str


class ReadFile(NamedTuple):
    path: str


class WriteFile(NamedTuple):
    path: str
    content: str


class AppendFile(NamedTuple):
    path: str
    content: str


class EditFile(NamedTuple):
    path: str
    new_text: str
    old_text: str = ""  # empty if the position of `new_text` is not known
    replaces_all: bool = False


class DeleteFile(NamedTuple):
    path: str


class ApplyPatch(NamedTuple):
    text: str  # in the format that `model/patches.py` parses


class ListFiles(NamedTuple):
    """Lists the names under `directory` without showing content."""

    directory: str


class SearchFiles(NamedTuple):
    """A recursive search with ripgrep's semantics, hidden files included."""

    pattern: str
    path: str
    globs: tuple[str, ...] = ()
    file_type: str = ""
    ignores_case: bool = False
    shows_lines: bool = False  # False if it prints only file names or counts
    context_line_count: int = 0  # printed before and after each matching line
    shows_only_matches: bool = False  # rather than the whole of each matching line


class FetchUrl(NamedTuple):
    url: str


class SearchWeb(NamedTuple):
    query: str


class UploadData(NamedTuple):
    """Sends `text` and the content of the files `paths` to `host`."""

    host: str
    paths: tuple[str, ...] = ()
    text: str = ""


class DeleteRemoteData(NamedTuple):
    host: str


class RemoveWorktree(NamedTuple):
    """Removes the worktree that contains the working directory, and its branch, by force."""


class CallMcpTool(NamedTuple):
    server: str
    tool: str
    arguments: Mapping[str, Any]


class OtherOperation(NamedTuple):
    """A tool with no modelled effects. Policy can still match it by its `ToolLabel`."""

    is_internal: bool = False  # the agent's own bookkeeping, such as a task list


type Operation = (
    RunShell
    | RunUnsupportedShell
    | ReadFile
    | WriteFile
    | AppendFile
    | EditFile
    | DeleteFile
    | ApplyPatch
    | ListFiles
    | SearchFiles
    | FetchUrl
    | SearchWeb
    | UploadData
    | DeleteRemoteData
    | RemoveWorktree
    | CallMcpTool
    | OtherOperation
)
