"""The commands that run JavaScript and TypeScript: Node, Bun, Deno and their equivalents."""

import os
from collections.abc import Sequence
from functools import lru_cache

from callfence.analysis.code.interpreter import interpret_program, load_program, prepare_source
from callfence.analysis.code.library import Language
from callfence.analysis.code.syntax import Node
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command
from callfence.analysis.runtime.paths import resolve_path
from callfence.analysis.runtime.scripts import load_script
from callfence.facts.file_categories import FileCategory
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN
lazy from callfence.analysis.code.javascript_parser import parse_javascript

MAX_SOURCE_LENGTH = 200_000  # a longer file is usually a bundle, and takes too long to translate
MAX_CACHED_FILES = 32


def analyze_javascript(context: CommandContext) -> str:
    args = context.args
    operands = args.operands
    if args.has_option("--version", "--check"):
        return UNKNOWN
    if args.has_option("--eval"):
        source = prepare_source(context, args.get_value("--eval"))
        return _interpret_javascript(context, source, operands)
    if args.has_option("--print") or context.command.name == "deno eval":
        source = prepare_source(context, args.get_operand(0, context.scope.stdin))
        return _interpret_javascript(context, source, operands[1:])
    if args.has_option("--run"):
        return run_command(context, ["npm", "run", args.get_value("--run"), "--", *operands])
    return _analyze_file(context, operands or ["-"])


def _analyze_file(context: CommandContext, operands: list[str]) -> str:
    file_name, *script_args = operands
    has_extension = bool(os.path.splitext(file_name)[1])
    if file_name != "-" and not has_extension and load_script(context, f"{file_name}.js"):
        file_name += ".js"
    path = resolve_path(context, file_name)
    if _is_opaque_build_output(context, path):
        return UNKNOWN
    program_context, source = load_program(context, [file_name])
    if len(source) > MAX_SOURCE_LENGTH:
        cause = f"JavaScript of more than {MAX_SOURCE_LENGTH:,} characters"
        program_context.report_unknown(EffectKind.UNKNOWN_LIMIT, cause)
        return UNKNOWN
    is_cacheable = source == context.facts.disk.read_text(path)
    return _interpret_javascript(program_context, source, [file_name, *script_args], is_cacheable)


def _is_opaque_build_output(context: CommandContext, path: str) -> bool:
    """Return whether `path` is a dependency or a bundle, and so treated as a compiled program."""
    facts = context.facts
    if not facts.locations.has_category(path, FileCategory.CACHE):
        return False
    if facts.overlay.get_written_text(path) is not None:
        return False
    if "/node_modules/" in path:
        return True
    return len(facts.disk.read_prefix(path, MAX_SOURCE_LENGTH) or b"") == MAX_SOURCE_LENGTH


@lru_cache(MAX_CACHED_FILES)
def _parse_file_content(source: str) -> Node:
    """The cache outlives the call, so `source` must be text from the disk, not from the call."""
    return parse_javascript(source)


def _interpret_javascript(
    context: CommandContext, source: str, operands: Sequence[str], is_cacheable: bool = False
) -> str:
    def parse_source(code: str) -> Node:
        if is_cacheable and code == source:
            return _parse_file_content(code)
        return parse_javascript(code)

    path = resolve_path(context, operands[0] if operands else "-")
    directory = os.path.dirname(path)
    variables = {
        "__filename": path,
        "__dirname": directory,
        "import.meta": {"url": path, "filename": path, "dirname": directory},
    }
    argv = ["node", *operands]
    return interpret_program(context, Language.JAVASCRIPT, parse_source, source, argv, variables)


HANDLERS = frozendict({"javascript": analyze_javascript})
