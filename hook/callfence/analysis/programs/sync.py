"""`rsync`, `scp`, and the `cp` and `sync` subcommands of cloud storage clients."""

import os
import re

from callfence.analysis.programs.copying import copy_tree
from callfence.analysis.programs.ignore_patterns import PathPredicate, compile_ignore_patterns
from callfence.analysis.runtime.argument_matching import is_dry_run
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import REMOTE_HOME, create_remote_context
from callfence.analysis.runtime.file_access import (
    delete_path,
    read_file,
    remove_moved_source,
    request_url,
    write_file,
)
from callfence.analysis.runtime.paths import is_directory, path_exists, resolve_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN
from callfence.model.urls import RemotePath, parse_remote_path

# Cloud clients copy the contents of a directory whether or not its name ends in a slash.
CONTENTS_ONLY_SUBCOMMANDS = (" sync", " rsync")
DELETE_OPTION = re.compile(r"--del|--delete(?:-.*)?")
FILTER_OPTIONS = ("--exclude", "--filter", "--exclude-from")


def analyze_sync(context: CommandContext) -> str:
    args = context.args
    if len(args.operands) < 2 or args.has_option("--list-only") or is_dry_run(context):
        return UNKNOWN
    *sources, target = args.operands
    if remote_target := parse_remote_path(target):
        _sync_to_remote(context, sources, target, remote_target)
    elif target == "-":  # cloud clients print the object
        remote_sources = filter(None, map(parse_remote_path, sources))
        return "".join(request_url(context, source.host) for source in remote_sources) or UNKNOWN
    else:
        for source in sources:
            _sync_to_local(context, source, target)
    return UNKNOWN


def _deletes_extraneous_files(context: CommandContext) -> bool:
    """Return whether the command deletes the destination's files that the source lacks."""
    args = context.args
    return args.name == "rclone sync" or any(
        DELETE_OPTION.fullmatch(name) and values != ["false"]
        for name, values in args.options.items()
    )


def _sync_to_remote(
    context: CommandContext, sources: list[str], target: str, remote_target: RemotePath
) -> None:
    contents = [read_file(context, source) for source in sources if not parse_remote_path(source)]
    request_url(context, remote_target.host, context.symbols.derive_symbol(*contents))
    if not _deletes_extraneous_files(context):
        return
    if "://" in target:  # a storage bucket
        context.report_effect(EffectKind.INFRA_DESTROY, target)
    else:
        path = remote_target.path.replace("~", REMOTE_HOME, 1) or "."
        delete_path(create_remote_context(context, remote_target.host), path, is_recursive=True)


def _sync_to_local(context: CommandContext, source: str, target: str) -> None:
    args = context.args
    remote_source = parse_remote_path(source)
    destination = _get_destination(context, source, target)
    if _deletes_extraneous_files(context):
        _prune_destination(context, source, target, destination)
    keeps_existing = args.has_option("--no-clobber") and not is_directory(context, destination)
    if keeps_existing and path_exists(context, destination):
        return
    if remote_source:
        response = request_url(context, remote_source.host)
        remote_context = create_remote_context(context, remote_source.host)
        content = read_file(remote_context, remote_source.path or ".")
        write_file(context, destination, response + content)
        return
    if args.has_option(*FILTER_OPTIONS):  # a partial copy, which is no backup of `source`
        content = context.symbols.derive_symbol(read_file(context, source))
        is_merge = is_directory(context, destination)
        kind = EffectKind.WRITE_EDIT if is_merge else EffectKind.WRITE_REPLACE
        write_file(context, destination, content, kind)
    else:
        copy_tree(context, source, destination)
    if args.has_option("--remove-source-files"):
        remove_moved_source(context, source, destination)


def _get_destination(context: CommandContext, source: str, target: str) -> str:
    if not (is_directory(context, target) or target.endswith("/") or is_directory(context, source)):
        return target
    if context.args.name.endswith(CONTENTS_ONLY_SUBCOMMANDS):
        return os.path.join(target, "")
    remote_source = parse_remote_path(source)
    # After a trailing slash the base name is empty, which selects the directory's contents.
    return os.path.join(target, os.path.basename(remote_source.path if remote_source else source))


def _prune_destination(context: CommandContext, source: str, target: str, destination: str) -> None:
    if not path_exists(context, destination):  # it may be symbolic, or on another machine
        delete_path(context, destination, is_recursive=True)
        return
    if not is_directory(context, destination):
        return
    is_excluded = _compile_excludes(context, resolve_path(context, target))
    for entry in context.facts.disk.list_directory(resolve_path(context, destination)):
        if is_excluded(entry.path):
            continue
        if parse_remote_path(source):  # a remote source may lack any file
            delete_path(context, entry.path, is_recursive=True)
        else:
            source_path = os.path.join(resolve_path(context, source), entry.name)
            _delete_extraneous_files(context, entry.path, source_path)


def _compile_excludes(context: CommandContext, transfer_root: str) -> PathPredicate:
    """`--exclude` patterns follow gitignore, except that a leading `!` or `#` is literal."""
    patterns = [
        f"\\{pattern}" if pattern.startswith(("!", "#")) else pattern
        for pattern in context.args.get_values("--exclude")
    ]
    return compile_ignore_patterns(context.facts, patterns, transfer_root)


def _delete_extraneous_files(context: CommandContext, path: str, source_path: str) -> None:
    """Report a delete of each file at or under `path` that has no counterpart at `source_path`."""
    disk = context.facts.disk
    if not disk.path_exists(source_path):
        delete_path(context, path, is_recursive=True)
    elif context.facts.locations.is_searchable(path) and not disk.is_symlink(path):
        for entry in disk.list_directory(path):
            _delete_extraneous_files(context, entry.path, os.path.join(source_path, entry.name))


HANDLERS = frozendict({"rsync": analyze_sync})
