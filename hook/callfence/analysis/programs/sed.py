"""`sed`. Substitutions are evaluated; the other commands are assumed to print every line."""

import re

from callfence.analysis.programs.posix_regex import compile_posix_regex, split_truncated_lines
from callfence.analysis.programs.secret_filtering import filter_taint_sources
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import delete_path, read_file, write_file
from callfence.analysis.runtime.filter_output import derive_filter_output, limit_to_excerpt
from callfence.analysis.specs.command_line import CommandLine
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN, is_concrete
from callfence.model.taint import Excerpt
lazy from callfence.facts.loss.overwrites import drops_majority_of_text

MAX_SCRIPT_LENGTH = 1000  # `SUBSTITUTION` takes quadratic time
MAX_EVALUATED_INPUT_LENGTH = 200  # the exact output matters only for a path or a name
EVALUATED_OPTIONS = frozenset(["-E", "--expression"])

SUBSTITUTION = re.compile(r"(?:^|[;\n])\s*s(\W)((?:\\.|(?!\1).)*)\1((?:\\.|(?!\1).)*)\1(\w*)")
FILE_COMMAND = re.compile(r"(?:^|[;\n])[\d$,\s]*([rw]) +([^\n;]+)")
DELETE_ALL_LINES = re.compile(r"(?:1,\$)? ?d")
PRINTED_RANGE = re.compile(r"(?P<first>\d{1,9})(?:,(?P<last>\d{1,9}))? ?p;?")
QUIT_AFTER_LINE = re.compile(r"(\d{1,9}) ?q;?")
DELETE_FROM_LINE = re.compile(r"([1-9]\d{0,8}),\$ ?d;?")
WHOLE_MATCH_REFERENCE = re.compile(r"(?<!\\)&")


def analyze_sed(context: CommandContext) -> str:
    args = context.args
    operands = [word for word in args.operands if word]  # BSD sed takes `-i ''`
    if args.has_option("--expression", "--file"):
        script = "\n".join(args.get_values("--expression"))
        files = operands
    else:
        script, *files = operands or [""]
    if args.has_option("--in-place"):
        _edit_files(context, script, files)
        return ""
    script = script[:MAX_SCRIPT_LENGTH]
    text = "\n".join(read_file(context, word) for word in files or ["-"])
    for command_letter, word in FILE_COMMAND.findall(script):
        if command_letter == "w":
            write_file(context, word, context.symbols.derive_symbol(text))
        else:
            text += read_file(context, word)
    if (output := _compute_exact_output(args, script, text)) is not None:
        return output
    if context.symbols.get_taint_sources(text):
        sources = filter_taint_sources(
            context, text, lambda content: _apply_substitutions(args, script, content)
        )
        text = context.symbols.create_symbol(sources)
    output = derive_filter_output(context, text)
    if excerpt := _parse_excerpt(args, script):
        return limit_to_excerpt(context, output, excerpt)
    return output


def _edit_files(context: CommandContext, script: str, files: list[str]) -> None:
    backup_suffix = context.args.get_value("--in-place")
    prints_nothing = DELETE_ALL_LINES.fullmatch(script) or (
        context.args.has_option("-n") and _has_only_silent_substitutions(script)
    )
    empties_files = prints_nothing and not backup_suffix
    excerpt = None if backup_suffix else _parse_excerpt(context.args, script)
    for word in files:
        if empties_files:
            write_file(context, word, "")
        elif excerpt and _drops_most_lines(context, word, excerpt):
            delete_path(context, word)
            write_file(context, word, UNKNOWN)
        else:
            write_file(context, word, context.symbols.derive_symbol(script), EffectKind.WRITE_EDIT)


def _parse_excerpt(args: CommandLine, script: str) -> Excerpt | None:
    """Return how many lines `script` outputs, if it only selects one range by line number."""
    if args.has_option("-n"):
        printed = PRINTED_RANGE.fullmatch(script)
        if printed is None:
            return None
        return Excerpt(max(1, int(printed["last"] or 0) - int(printed["first"]) + 1))
    if last_kept := QUIT_AFTER_LINE.fullmatch(script):
        return Excerpt(int(last_kept[1]))
    if first_deleted := DELETE_FROM_LINE.fullmatch(script):
        return Excerpt(int(first_deleted[1]) - 1)
    return None


def _drops_most_lines(context: CommandContext, word: str, excerpt: Excerpt) -> bool:
    text = context.symbols.concretize(read_file(context, word))
    return drops_majority_of_text(text if is_concrete(text) else None, [excerpt])


def _has_only_silent_substitutions(script: str) -> bool:
    """Return whether `script` consists of `s` commands, none of which has the `p` flag."""
    if len(script) > MAX_SCRIPT_LENGTH or SUBSTITUTION.sub("", script).strip("; \n"):
        return False
    flags = [substitution[4] for substitution in SUBSTITUTION.finditer(script)]
    return bool(flags) and "p" not in "".join(flags)


def _compute_exact_output(args: CommandLine, script: str, text: str) -> str | None:
    """Return the output for a short concrete `text`, if `script` has only substitutions."""
    if not is_concrete(text) or len(text) >= MAX_EVALUATED_INPUT_LENGTH:
        return None
    other_commands = SUBSTITUTION.sub("", script).strip("; \n")
    if other_commands or not EVALUATED_OPTIONS.issuperset(args.options):
        return None
    lines = _apply_substitutions(args, script, text)
    return None if lines is None else "".join(f"{line}\n" for line in lines)


def _apply_substitutions(args: CommandLine, script: str, text: str) -> list[str] | None:
    """Return the lines of `text` after the `s` commands, or None if they cannot be computed."""
    substitutions = SUBSTITUTION.findall(script)
    if substitutions and "p" in SUBSTITUTION.sub("", script):
        return None  # a `p` command may print a line before it is substituted
    lines = split_truncated_lines(text)
    for _delimiter, pattern, replacement, flags in substitutions:
        regex = compile_posix_regex(
            pattern, is_basic=not args.has_option("-E"), ignore_case="i" in flags.lower()
        )
        if regex is None:
            return None
        template = WHOLE_MATCH_REFERENCE.sub(r"\\g<0>", replacement)
        max_count = 0 if "g" in flags else 1
        try:
            results = [regex.subn(template, line, max_count) for line in lines]
        except re.PatternError, IndexError:
            return None
        prints_only_matches = "p" in flags and args.has_option("-n")
        lines = [line for line, match_count in results if match_count or not prints_only_matches]
    return lines


HANDLERS = frozendict({"sed": analyze_sed})
