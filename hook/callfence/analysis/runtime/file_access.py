"""Report what a command reads, writes, moves, deletes and shows."""

import re
from dataclasses import replace

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.network import contact_host
from callfence.analysis.runtime.paths import get_glob_root, is_file, path_exists, resolve_path
from callfence.analysis.runtime.project_tests import is_test_cleanup
from callfence.facts.secret_files import is_secret_file
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import (
    DeleteEffect,
    MoveEffect,
    PathEffect,
    ShowEffect,
    WorkTreeEffect,
    WriteEffect,
)
from callfence.model.git_status import UNSTAGED_STATUSES, GitStatus
from callfence.model.paths import is_within
from callfence.model.symbols import is_concrete
from callfence.model.taint import TaintKind, TaintSource

NULL_DEVICE = "/dev/null"
STDIN_PATHS = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")
TERMINAL_PATHS = ("/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2")
SOCKET_PATH = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/")


def add_path_effect(context: CommandContext, effect: PathEffect) -> None:
    """Report `effect`. Inside a container, a bind mount maps it to the local path."""
    for container_path, local_path in context.scope.mounts.items():
        if is_within(effect.target, container_path):
            if not local_path:  # the storage is discarded with the container
                return
            is_remote_root = local_path == container_path == "/"
            command = effect.command if is_remote_root else replace(effect.command, remote_host="")
            target = local_path + effect.target[len(container_path) :]
            context.add_effect(replace(effect, command=command, target=target))
            return
        deletes_mount = effect.kind is EffectKind.DELETE and is_within(
            container_path, effect.target
        )
        if deletes_mount and local_path:
            add_path_effect(context, replace(effect, target=container_path))
    context.add_effect(effect)


def read_file(context: CommandContext, word: str) -> str:
    """Report a read of `word`, and return its symbolic content without the final newline."""
    pipes = context.state.session.pipes
    if word in STDIN_PATHS:
        return context.scope.stdin
    if word in pipes or word == NULL_DEVICE:
        return pipes.get(word, "")
    if socket := SOCKET_PATH.match(word):
        return contact_host(context, f"tcp://{socket[1]}")
    facts = context.facts
    path = resolve_path(context, word)
    is_remote = bool(context.scope.remote_host)
    add_path_effect(context, PathEffect(EffectKind.READ, context.command, path))
    if not is_remote and (written_text := facts.overlay.get_written_text(path)) is not None:
        return written_text.removesuffix("\n")

    def resolve_content() -> str | None:
        if is_remote or is_secret_file(facts, path):
            return None
        text = facts.disk.read_text(path)
        return text and text.rstrip("\n")

    source = TaintSource(TaintKind.FILE, path, context.command.order)
    return facts.symbols.create_file_symbol(source, resolve_content)


def write_file(
    context: CommandContext,
    word: str,
    content: str,
    kind: EffectKind = EffectKind.WRITE_REPLACE,
    *,
    source_path: str = "",
    replaced_text: str = "",
    replaces_all: bool = False,
    is_unrelated: bool = False,
) -> None:
    """Report a write of `content` to `word`. The keyword arguments are `WriteEffect`'s fields."""
    session = context.state.session
    pipes = session.pipes
    if open_path := session.get_descriptor_path(word):
        word, kind = open_path, EffectKind.WRITE_APPEND
    if word in pipes:
        pipes[word] += content
    elif word in TERMINAL_PATHS:
        show_output(context, content)
    elif socket := SOCKET_PATH.match(word):
        contact_host(context, f"tcp://{socket[1]}", content)
    elif word and word != NULL_DEVICE:
        effect = WriteEffect(
            kind,
            context.command,
            resolve_path(context, word),
            content=content,
            taint_sources=context.symbols.get_taint_sources(content),
            source_path=source_path,
            replaced_text=replaced_text,
            replaces_all=replaces_all,
            is_unrelated=is_unrelated,
        )
        if _empties_file(context, effect):
            add_path_effect(
                context, DeleteEffect(EffectKind.DELETE, context.command, effect.target)
            )
        add_path_effect(context, effect)


def _empties_file(context: CommandContext, effect: WriteEffect) -> bool:
    if effect.kind is not EffectKind.WRITE_REPLACE or effect.content:
        return False
    # `find` reports the files of a tree that it does not traverse as a glob.
    is_local_glob = "*" in effect.target and not context.scope.remote_host
    return is_local_glob or is_file(context, effect.target)


def create_directory(context: CommandContext, word: str) -> None:
    path = resolve_path(context, word)
    add_path_effect(context, WriteEffect(EffectKind.WRITE_DIRECTORY, context.command, path))


def copy_file(context: CommandContext, source: str, destination: str) -> None:
    """Report a copy to exactly `destination`, which is not a directory to copy into."""
    content = read_file(context, source)
    write_file(context, destination, content, source_path=resolve_path(context, source))


def move_file(context: CommandContext, source: str, destination: str) -> None:
    """Report a move to exactly `destination`."""
    copy_file(context, source, destination)
    remove_moved_source(context, source, destination)


def remove_moved_source(context: CommandContext, source: str, destination: str) -> None:
    """Report that `source` is removed once `destination` holds its content."""
    if destination in (NULL_DEVICE, "-"):
        delete_path(context, source, is_recursive=True)
        return
    effect = MoveEffect(
        EffectKind.MOVE,
        context.command,
        resolve_path(context, source),
        is_recursive=True,
        destination=resolve_path(context, destination),
    )
    add_path_effect(context, effect)


def delete_path(context: CommandContext, word: str, is_recursive: bool = False) -> None:
    """Report a delete of each line of `word`, which may be a symbol for a list of paths."""
    for line in filter(None, context.symbols.concretize(word).split("\n")):
        path = resolve_path(context, line)
        if is_test_cleanup(context, path):
            continue
        if line.endswith("/") and not context.scope.remote_host:  # the slash follows a link
            path = context.facts.overlay.resolve_path(path)
        effect = DeleteEffect(
            EffectKind.DELETE,
            context.command,
            path,
            is_recursive=is_recursive,
            glob_root=get_glob_root(context, line),
        )
        add_path_effect(context, effect)


def clear_directory(context: CommandContext, word: str) -> None:
    """Report that the directory `word` is emptied, apart from a `.git` in it."""
    path = resolve_path(context, word)
    if not context.scope.remote_host and is_concrete(path):
        if not path_exists(context, path):
            return
        if path_exists(context, f"{path}/.git"):
            for entry in context.facts.disk.list_directory(path):
                if entry.name != ".git":
                    delete_path(context, entry.path, is_recursive=True)
            return
    delete_path(context, f"{word}/", is_recursive=True)


def overwrite_tracked_files(context: CommandContext, word: str) -> None:
    """Report that any tracked file under the directory `word` may be replaced."""
    discard_files(context, word, UNSTAGED_STATUSES)


def discard_files(context: CommandContext, word: str, statuses: frozenset[GitStatus]) -> None:
    """Report that the files under `word` with one of `statuses` are replaced or removed."""
    effect = WorkTreeEffect(
        EffectKind.GIT_DISCARD,
        context.command,
        resolve_path(context, word),
        is_recursive=True,
        git_statuses=statuses,
    )
    context.add_effect(effect)


def show_output(context: CommandContext, text: str) -> None:
    """Report that the files and secrets in `text` reach the model."""
    state = context.state
    sources = context.symbols.get_taint_sources(text)
    for source in sorted(sources, key=lambda source: (source.command_order, source.name)):
        is_from_file = source.kind is TaintKind.FILE
        if not (is_from_file or source.is_secret):
            continue
        # A secret variable has no command order, so the latest command is the one that prints it.
        command = state.secret_printers.get(source) or state.commands[source.command_order or -1]
        path = source.name if is_from_file else ""
        context.add_effect(
            ShowEffect(EffectKind.SHOW, command, path, taint_sources=frozenset([source]))
        )


def request_url(
    context: CommandContext, url: str, body: str = "", headers: str = "", method: str = ""
) -> str:
    """Report a request as `contact_host` does, or a read for a `file://` URL."""
    if url.startswith("file://"):
        return read_file(context, url.removeprefix("file://"))
    return contact_host(context, url, body, headers, method)
