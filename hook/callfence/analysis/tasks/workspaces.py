"""Find and parse the `package.json` files that a package manager's command selects."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

lazy import yaml

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.paths import find_glob_matches, resolve_path
from callfence.analysis.tasks.common import TaskFile, find_task_files
from callfence.model.globs import matches_glob
from callfence.model.symbols import escape_reserved

MANIFEST_NAME = "package.json"
PNPM_WORKSPACE_NAME = "pnpm-workspace.yaml"
# `**` is expanded to one or two levels, which keeps the search out of node_modules.
GLOBSTAR_EXPANSIONS = ("*", "*/*")
# pnpm's syntax for dependencies, dependents and directories: `web...`, `...^web`, `{apps/web}`.
FILTER_DECORATION = re.compile(r"\.\.\.|[{}^]")
JSON_ESCAPE = re.compile(r"(?P<surrogate_pair>\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\.")


class Package(NamedTuple):
    manifest_path: str
    manifest: dict[str, Any]
    scripts: dict[str, Any]

    @property
    def directory(self) -> str:
        return os.path.dirname(self.manifest_path)


def parse_package(path: str, text: str) -> Package:
    """An invalid manifest has no scripts, since the package manager rejects it too."""
    try:
        manifest = dict(json.loads(JSON_ESCAPE.sub(_decode_surrogate_pair, text)))
        return Package(path, manifest, dict(manifest.get("scripts") or {}))
    except ValueError, TypeError, RecursionError:
        return Package(path, {}, {})


def parse_pnpm_workspace(text: str) -> list[str] | None:
    """Return the `packages` patterns of a pnpm-workspace.yaml; None if it has no such list."""
    try:
        # YAML rejects the lone surrogates that `escape_reserved` produces.
        document = yaml.safe_load(text.encode(errors="replace"))
    except yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError:
        return None  # PyYAML's constructors raise built-in errors for a malformed tagged scalar
    patterns = _get_patterns(document.get("packages")) if isinstance(document, dict) else None
    return None if patterns is None else [escape_reserved(pattern) for pattern in patterns]


def select_packages(context: CommandContext) -> list[Package]:
    """Return the workspace members that the options select, or else the nearest package."""
    if context.args.has_option("--filter", "--recursive"):
        return find_workspace_members(context, context.args.get_values("--filter"))
    return _find_nearest_package(context)


def find_workspace_members(context: CommandContext, filters: Sequence[str]) -> list[Package]:
    """Return the members that `filters` select. Exclusions, which start with `!`, are ignored."""
    for file in find_task_files(context, PNPM_WORKSPACE_NAME, MANIFEST_NAME):
        member_patterns = _parse_member_patterns(file)
        if member_patterns is not None:
            members = _load_members(context, os.path.dirname(file.path), member_patterns)
            break
    else:
        return _find_nearest_package(context)
    selectors = [FILTER_DECORATION.sub("", text) for text in filters if not text.startswith("!")]
    return [
        member
        for member in members
        if any(_is_selected(context, member, selector) for selector in selectors or ["*"])
    ]


def _decode_surrogate_pair(escape: re.Match[str]) -> str:
    """Decode a pair ahead of `json.loads`, after which its code point could pass for a symbol."""
    pair = escape["surrogate_pair"]
    return escape_reserved(json.loads(f'"{pair}"')) if pair else escape[0]


def _find_nearest_package(context: CommandContext) -> list[Package]:
    file = next(find_task_files(context, MANIFEST_NAME), None)
    return [parse_package(file.path, file.text)] if file else []


def _parse_member_patterns(file: TaskFile) -> list[str] | None:
    if os.path.basename(file.path) == PNPM_WORKSPACE_NAME:
        return parse_pnpm_workspace(file.text)
    workspaces = parse_package(file.path, file.text).manifest.get("workspaces")
    return _get_patterns(workspaces.get("packages") if isinstance(workspaces, dict) else workspaces)


def _get_patterns(entries: object) -> list[str] | None:
    if not isinstance(entries, list):
        return None
    return [entry for entry in entries if isinstance(entry, str)]


def _load_members(context: CommandContext, root: str, patterns: list[str]) -> list[Package]:
    globs = {
        f"{root}/{pattern.replace('**', expansion)}/{MANIFEST_NAME}"
        for pattern in patterns
        for expansion in GLOBSTAR_EXPANSIONS
    }
    paths = {
        resolve_path(context, match) for glob in globs for match in find_glob_matches(context, glob)
    }
    return [parse_package(path, context.facts.disk.read_text(path) or "") for path in sorted(paths)]


def _is_selected(context: CommandContext, package: Package, selector: str) -> bool:
    name = str(package.manifest.get("name"))
    return (
        matches_glob(name, selector)
        or name.endswith(f"/{selector}")  # the name without its scope
        or matches_glob(package.directory, resolve_path(context, selector))
        or selector.startswith("[")  # `[origin/main]`: any package may have changed
    )
