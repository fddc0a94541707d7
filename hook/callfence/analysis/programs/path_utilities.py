"""Programs that print paths, which later commands often take as arguments."""

import os
import re

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import add_path_effect
from callfence.analysis.runtime.paths import is_directory, resolve_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import WriteEffect
from callfence.model.symbols import GENERATED, UNKNOWN, is_concrete, is_definite

RANDOM_SUFFIX_POSITION = re.compile(r"X{3,}|$")


def analyze_pwd(context: CommandContext) -> str:
    return f"{context.scope.cwd}\n"


def analyze_dirname(context: CommandContext) -> str:
    lines = []
    for path in context.args.operands:
        parent, name = os.path.split(path.rstrip("/") or path)
        if is_definite(name):
            lines.append(parent or ".")
        else:  # the unknown part may contain slashes
            lines.append(context.symbols.derive_symbol(path))
    return "".join(f"{line}\n" for line in lines)


def analyze_basename(context: CommandContext) -> str:
    path = context.args.get_operand(0)
    suffix = context.args.get_operand(1)
    name = os.path.basename(path.rstrip("/")).removesuffix(suffix)
    return f"{name or path[:1]}\n"  # the base name of `/` is `/`


def analyze_realpath(context: CommandContext) -> str:
    args = context.args
    if args.name == "readlink" and not args.options:  # it prints the link's text, unresolved
        return UNKNOWN
    overlay = context.facts.overlay
    paths = [overlay.resolve_path(resolve_path(context, word)) for word in args.operands]
    return "".join(f"{path}\n" for path in paths)


def analyze_which(context: CommandContext) -> str:
    """Assume a system directory, since a program's location does not change its effects."""
    return "".join(f"{os.path.join('/usr/bin', word)}\n" for word in context.args.operands)


def analyze_mktemp(context: CommandContext) -> str:
    args = context.args
    directory = ""
    if not args.operands or args.has_option("-t", "--tmpdir", "-p"):
        directory = args.get_value("-p", "--tmpdir") or "/tmp"
    unique_suffix = f"{GENERATED}{context.command.order}"
    name = RANDOM_SUFFIX_POSITION.sub(unique_suffix, args.get_operand(0, "tmp.XXX"), count=1)
    path = os.path.join(directory, name)
    kind = EffectKind.WRITE_DIRECTORY if args.has_option("--directory") else EffectKind.WRITE_APPEND
    effect = WriteEffect(kind, context.command, resolve_path(context, path), content="")
    add_path_effect(context, effect)
    return f"{path}\n"


def analyze_ls(context: CommandContext) -> str:
    return context.symbols.create_symbol([], lambda: _compute_listing(context)) + "\n"


def _compute_listing(context: CommandContext) -> str | None:
    """Return the names that `ls` prints, or None if it prints more than names."""
    args = context.args
    if context.scope.remote_host or args.has_option("-l", "-R"):
        return None
    if not is_concrete(context.scope.cwd + "".join(args.operands)):
        return None
    include_hidden = args.has_option("-a", "-A")
    names = []
    for word in args.operands or ["."]:
        if args.has_option("-d") or not is_directory(context, word):
            names.append(word)
            continue
        entries = context.facts.disk.list_directory(resolve_path(context, word))
        names += [
            entry.name for entry in entries if include_hidden or not entry.name.startswith(".")
        ]
    return "\n".join(names)


HANDLERS = frozendict(
    {
        "pwd": analyze_pwd,
        "dirname": analyze_dirname,
        "basename": analyze_basename,
        "realpath": analyze_realpath,
        "which": analyze_which,
        "mktemp": analyze_mktemp,
        "ls": analyze_ls,
    }
)
