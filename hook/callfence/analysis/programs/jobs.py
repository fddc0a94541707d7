"""xargs and parallel, which build commands from their input."""

import re
import shlex
from contextlib import suppress
from itertools import batched, islice, product

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command, run_shell
from callfence.analysis.runtime.file_access import read_file
from callfence.model.symbols import UNKNOWN

MAX_JOBS = 2_000  # with more, the command is evaluated once, on an unknown item
MAX_QUOTED_INPUT_LENGTH = 100_000  # `shlex` is slow, so longer input is split on whitespace
REPLACEMENT_STRING = re.compile(r"(?<!\$)\{(?P<position>\d?)(?P<modifier>[./#%]*)\}")


def analyze_xargs(context: CommandContext) -> str:
    args = context.args
    argv = args.operands or ["echo"]
    text = context.symbols.concretize(read_file(context, args.get_value("--arg-file") or "-"))
    placeholder = args.get_value("-I", "--replace", "-J")
    if not placeholder and args.has_option("--replace"):
        placeholder = "{}"
    if placeholder or args.has_option("--null", "--delimiter"):
        items = _split_lines(text, args.get_value("--delimiter")[:1].strip("\\"))
    else:
        items = _split_words(text)
        if "-c" in argv:
            # Whoever pipes lines to `sh -c` most likely intends each whole line as `$1`.
            speculative = context.with_scope(is_speculative=True)
            for line in sorted(set(_split_lines(text)[:MAX_JOBS]) - set(items)):
                run_command(speculative, [*argv, line], stdin="")
    batch_size = 1 if placeholder else _get_batch_size(args.get_value("--max-args"))
    if len(items) > MAX_JOBS * batch_size:
        items = [UNKNOWN]
    if placeholder:
        jobs = [[word.replace(placeholder, item) for word in argv] for item in items]
    else:
        jobs = [[*argv, *batch] for batch in batched(items, batch_size, strict=False)]
    return "".join(run_command(context, job, stdin="") for job in jobs or [argv])


def analyze_parallel(context: CommandContext) -> str:
    groups: list[list[str]] = [[]]  # the command's words, then each input source with its marker
    for word in context.args.operands:
        if word.startswith(":::"):
            groups.append([])
        groups[-1].append(word)
    command_words, *source_groups = groups
    is_quoted = context.args.has_option("--quote")
    template = shlex.join(command_words) if is_quoted else " ".join(command_words)
    sources = [_read_input_source(context, group) for group in source_groups or [["::::", "-"]]]
    jobs = list(islice(product(*sources), MAX_JOBS + 1)) or [()]
    if len(jobs) > MAX_JOBS:
        jobs = [(UNKNOWN,) * len(sources)]
    return "".join(run_shell(context, _format_job(template, job), stdin="") for job in jobs)


def _get_batch_size(max_args: str) -> int:
    return int(max_args) if re.fullmatch(r"[1-9]\d?", max_args) else MAX_JOBS


def _split_lines(text: str, extra_separator: str = "") -> list[str]:
    return [item for item in re.split(f"[\n\0{re.escape(extra_separator)}]", text) if item]


def _split_words(text: str) -> list[str]:
    if re.search(r"""['"\\]""", text) and len(text) < MAX_QUOTED_INPUT_LENGTH:
        with suppress(ValueError):
            return shlex.split(text)
    return text.split()


def _read_input_source(context: CommandContext, group: list[str]) -> list[str]:
    """`:::` is followed by items, and `::::` by files of items."""
    marker, *words = group
    if not marker.startswith("::::"):
        return words
    text = "\n".join(read_file(context, word) for word in words)
    return _split_lines(context.symbols.concretize(text))


def _format_job(template: str, job: tuple[str, ...]) -> str:
    def replace_match(match: re.Match[str]) -> str:
        if match["modifier"]:
            return UNKNOWN
        if match["position"]:
            return shlex.join(job[int(match["position"]) - 1 :][:1])
        return shlex.join(job)

    if not template:
        return " ".join(job)
    script, replacement_count = REPLACEMENT_STRING.subn(
        replace_match, template.replace("'{}'", "{}")
    )
    return script if replacement_count else f"{template} {shlex.join(job)}"


HANDLERS = frozendict({"xargs": analyze_xargs, "parallel": analyze_parallel})
