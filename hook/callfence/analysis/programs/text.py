"""Programs that print or pass on text, so that later commands can use their exact output."""

import base64
import re
import shlex
from collections import deque

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import get_environment_symbol, get_variable
from callfence.analysis.runtime.file_access import read_file, write_file
from callfence.analysis.runtime.filter_output import derive_filter_output, limit_to_excerpt
from callfence.analysis.runtime.truncation import report_truncated_input
from callfence.analysis.specs.command_line import CommandLine
from callfence.model.effect_kinds import EffectKind
from callfence.model.limits import MAX_DISCLOSED_SECRET_LENGTH
from callfence.model.symbols import (
    ANY_NUMBER,
    GENERATED,
    UNKNOWN,
    SymbolTable,
    escape_reserved,
    is_concrete,
)
from callfence.model.taint import Excerpt, TaintKind, TaintSource
from callfence.model.text import decode_backslash_escapes

ECHO_OPTIONS = re.compile(r"-[neE]+")
PLAIN_COUNT = re.compile(r"[0-9]{1,12}")
DEFAULT_LINE_COUNT = "10"  # of `head` and `tail`
# Width and precision have at most three digits, which bounds the size of the output.
CONVERSION = re.compile(r"%(?P<modifiers>[-+ #0]*\d{0,3}(?:\.\d{1,3})?)(?P<type>[a-zA-Z%])")


def analyze_echo(context: CommandContext) -> str:
    words = deque(context.args.operands)
    flags = ""
    while words and ECHO_OPTIONS.fullmatch(words[0]):
        flags += words.popleft()
    text = " ".join(words)
    if "e" in flags:
        text = decode_backslash_escapes(text)
    return text if "n" in flags else f"{text}\n"


def analyze_printf(context: CommandContext) -> str:
    arguments = deque(context.args.operands)
    if arguments and arguments[0] == "--":
        arguments.popleft()
    template = decode_backslash_escapes(arguments.popleft()) if arguments else ""

    def expand_conversion(conversion: re.Match[str]) -> str:
        if conversion["type"] == "%":
            return "%"
        argument = arguments.popleft() if arguments else ""
        return _format_argument(context.symbols, conversion, argument)

    outputs = []
    consumes_arguments = CONVERSION.search(template.replace("%%", "")) is not None
    while True:  # printf reuses the template until no argument remains
        context.budget.charge_text(template)
        outputs.append(CONVERSION.sub(expand_conversion, template))
        if not (arguments and consumes_arguments):
            return "".join(outputs)


def analyze_generated_value(context: CommandContext) -> str:
    """Handle programs such as `date` and `seq`, whose output is never a path."""
    return f"{ANY_NUMBER if context.args.name == 'seq' else GENERATED}\n"


def analyze_cat(context: CommandContext) -> str:
    texts = [read_file(context, word) for word in context.args.operands or ["-"]]
    return "".join(text.removesuffix("\n") + "\n" for text in texts if text)


def analyze_head(context: CommandContext) -> str:
    """Also handles `tail`. The whole input stands in as an upper bound of the output."""
    text = "\n".join(read_file(context, word) for word in context.args.operands or ["-"])
    excerpt = _parse_excerpt(context.args)
    if excerpt is None:
        return derive_filter_output(context, text)
    if excerpt.counts_bytes and excerpt.max_length <= MAX_DISCLOSED_SECRET_LENGTH:
        return UNKNOWN
    return limit_to_excerpt(context, text, excerpt) + "\n"


def _parse_excerpt(args: CommandLine) -> Excerpt | None:
    """Return the most that `head` or `tail` prints, or None if the options do not bound it."""
    counts_bytes = args.has_option("--bytes")
    short_counts = [name[1:] for name in args.options if name[1:].isdecimal()]  # `head -5`
    count = [DEFAULT_LINE_COUNT, *short_counts, *args.get_values("--lines", "--bytes")][-1]
    if args.name.endswith("tail"):  # only for `head` does `-n -5` mean all but five lines
        count = count.removeprefix("-")
    return Excerpt(int(count), counts_bytes) if PLAIN_COUNT.fullmatch(count) else None


def analyze_tee(context: CommandContext) -> str:
    is_append = context.args.has_option("--append")
    kind = EffectKind.WRITE_APPEND if is_append else EffectKind.WRITE_REPLACE
    for word in context.args.operands:
        if not is_append:
            report_truncated_input(context, word)
        write_file(context, word, context.scope.stdin, kind)
    return context.scope.stdin


def analyze_uniq(context: CommandContext) -> str:
    """The optional second operand is the output file."""
    args = context.args
    output = derive_filter_output(context, read_file(context, args.get_operand(0, "-")))
    output_file = args.get_operand(1, "-")
    if output_file == "-":
        return output
    report_truncated_input(context, output_file)
    write_file(context, output_file, output)
    return ""


def analyze_base64(context: CommandContext) -> str:
    args = context.args
    symbols = context.symbols
    text = read_file(context, args.get_value("--input") or args.get_operand(0, "-"))
    sources = symbols.get_taint_sources(text)
    if args.has_option("--decode"):
        output = symbols.create_symbol(
            [*sources, TaintSource(TaintKind.DECODER)],
            lambda: _decode_base64(symbols.concretize(text)),
        )
    else:
        output = symbols.create_symbol(sources)
    output_file = args.get_value("--output") or "-"  # only BSD has this option
    if output_file == "-":
        return output
    report_truncated_input(context, output_file)
    write_file(context, output_file, output)
    return ""


def analyze_printenv(context: CommandContext) -> str:
    if not context.args.operands:
        return get_environment_symbol(context)
    return "".join(f"{get_variable(context, name) or ''}\n" for name in context.args.operands)


def _format_argument(symbols: SymbolTable, conversion: re.Match[str], argument: str) -> str:
    match conversion["modifiers"], conversion["type"]:
        case "", "s" | "d":
            return argument
        case "", "b":
            return decode_backslash_escapes(argument)
        case "", "q":
            return shlex.quote(argument)
        case modifiers, "s" if is_concrete(argument):
            return f"%{modifiers}s" % argument
        case _:
            return symbols.derive_symbol(argument)


def _decode_base64(text: str) -> str | None:
    """Decode the standard or the URL-safe alphabet, with any padding. Return None if invalid."""
    digits = re.sub(r"[\s=]", "", text).replace("-", "+").replace("_", "/")
    try:
        decoded = base64.b64decode(digits + "==")
    except ValueError:
        return None
    return escape_reserved(decoded.decode(errors="replace"))


HANDLERS = frozendict(
    {
        "echo": analyze_echo,
        "printf": analyze_printf,
        "generated-value": analyze_generated_value,
        "cat": analyze_cat,
        "head": analyze_head,
        "tee": analyze_tee,
        "uniq": analyze_uniq,
        "base64": analyze_base64,
        "printenv": analyze_printenv,
    }
)
