"""Report the existing files that extracting an archive overwrites."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import overwrite_tracked_files, write_file
from callfence.analysis.runtime.paths import is_directory, is_file, path_exists, resolve_path
from callfence.facts.archives import ArchiveListing, has_same_content, list_archive
from callfence.model.globs import matches_glob
from callfence.model.symbols import UNKNOWN


@dataclass(frozen=True, kw_only=True)
class Extraction:
    archive: str
    output_directory: str
    selected_names: Sequence[str]  # the members that the command names; empty selects all
    excluded_names: Sequence[str] = ()
    stripped_component_count: int = 0
    flattens_paths: bool = False
    is_forced: bool = False  # an option asks to overwrite, so existing files are expected

    def get_destination(self, member_name: str) -> str | None:
        """Return the path of the member under `output_directory`, or None if it is skipped."""
        if self.selected_names and not _matches_any_name(member_name, self.selected_names):
            return None
        if _matches_any_name(member_name, self.excluded_names):
            return None
        components = member_name.strip("/").split("/")
        start_index = -1 if self.flattens_paths else self.stripped_component_count
        return os.path.normpath("/".join(components[start_index:]))


def report_overwritten_files(context: CommandContext, extraction: Extraction) -> None:
    """Report each existing file that a member replaces with other content."""
    directory = resolve_path(context, extraction.output_directory)
    if not is_directory(context, directory):
        return
    listing = _list_members(context, extraction.archive)
    has_existing_destination = False
    for member in listing.members:
        destination = extraction.get_destination(member.name)
        if destination in (None, "."):
            continue
        has_existing_destination |= path_exists(context, f"{directory}/{destination.split('/')[0]}")
        path = f"{directory}/{destination}"
        if is_file(context, path) and not has_same_content(context.facts.disk, path, member):
            write_file(context, path, UNKNOWN, is_unrelated=True)
    if listing.is_complete:
        return
    if extraction.selected_names:
        for destination in filter(None, map(extraction.get_destination, extraction.selected_names)):
            _report_unlisted_members(context, f"{directory}/{destination}")
    # By convention an archive has one new top-level directory, unless one of these says otherwise.
    elif has_existing_destination or extraction.is_forced or extraction.stripped_component_count:
        _report_unlisted_members(context, directory)


def _list_members(context: CommandContext, archive: str) -> ArchiveListing:
    path = resolve_path(context, archive)
    if archive == "-" or context.facts.overlay.get_changes(path):
        return ArchiveListing([], is_complete=False)
    return list_archive(context.facts.disk, path)


def _report_unlisted_members(context: CommandContext, path: str) -> None:
    """Report that unknown content is extracted to the file or directory `path`."""
    facts = context.facts
    if is_file(context, path):
        write_file(context, path, UNKNOWN, is_unrelated=True)
    elif facts.repositories.find_repository(facts.overlay.resolve_path(path)):
        overwrite_tracked_files(context, path)


def _matches_any_name(member_name: str, patterns: Sequence[str]) -> bool:
    """A pattern also selects everything under a directory that it matches."""
    name = os.path.normpath(member_name)
    return any(
        matches_glob(name, pattern) or matches_glob(name, f"{pattern}/*")
        for pattern in map(os.path.normpath, patterns)
    )
