"""`cut` and `jq`, which can print the names in a secret file without its values."""

import re

from callfence.analysis.programs.secret_filtering import filter_taint_sources
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import get_environment_symbol, get_variable
from callfence.analysis.runtime.file_access import read_file, write_file
from callfence.model.effect_kinds import EffectKind
from callfence.model.limits import MAX_DISCLOSED_SECRET_LENGTH
from callfence.model.symbols import UNKNOWN

# How much of a jq filter each regular expression scans, from its start and from its end.
MAX_SCANNED_PREFIX_LENGTH = 1000
MAX_SCANNED_SUFFIX_LENGTH = 200

LEADING_CHARACTER_RANGE = re.compile(r"1?-([1-9][0-9]{0,3})")
ENVIRONMENT_REFERENCE = re.compile(r"(?<![.\w])(?:env|\$ENV)\b\.?(\w*)")
FINAL_FILTER_WITHOUT_VALUES = re.compile(r"(?:^|\|)\s*(?:keys\S*|length|type|empty|has\(.*\))\s*$")


def analyze_cut(context: CommandContext) -> str:
    args = context.args
    text = "\n".join(read_file(context, word) for word in args.operands or ["-"])
    prefix_range = LEADING_CHARACTER_RANGE.fullmatch(args.get_value("--characters"))
    if prefix_range and int(prefix_range[1]) <= MAX_DISCLOSED_SECRET_LENGTH:
        return UNKNOWN
    delimiter = args.get_value("--delimiter")
    if not delimiter or args.get_value("--fields") != "1" or args.has_option("--complement"):
        return context.symbols.derive_symbol(text)

    def select_first_fields(content: str) -> list[str]:
        return [line.partition(delimiter)[0] for line in content.splitlines()]

    return context.symbols.create_symbol(filter_taint_sources(context, text, select_first_fields))


def analyze_jq(context: CommandContext) -> str:
    args = context.args
    jq_filter, *files = args.operands or ["."]
    input_files = list(files)
    if not files and not args.has_option("--null-input"):
        input_files.append("-")
    input_files += args.get_values("--rawfile", "--slurpfile")[1::2]  # each takes NAME FILE
    inputs = [read_file(context, word) for word in input_files]
    for name in ENVIRONMENT_REFERENCE.findall(jq_filter[:MAX_SCANNED_PREFIX_LENGTH]):
        if name:
            inputs.append(get_variable(context, name) or "")
        else:
            inputs.append(get_environment_symbol(context))
    if files and args.has_option("--inplace"):
        write_file(context, files[0], UNKNOWN, EffectKind.WRITE_EDIT)
    if FINAL_FILTER_WITHOUT_VALUES.search(jq_filter[-MAX_SCANNED_SUFFIX_LENGTH:]):
        return UNKNOWN
    return context.symbols.derive_symbol(*inputs, *args.get_values("--arg", "--argjson"))


HANDLERS = frozendict({"cut": analyze_cut, "jq": analyze_jq})
