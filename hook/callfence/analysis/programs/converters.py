"""Document converters, whose output option can name an unrelated file of the user's."""

import os

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import read_file, write_file
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN

# Nobody edits these by hand, so an existing one is an earlier run's output.
RENDERED_SUFFIXES = (".html", ".pdf", ".epub")
# By the value of `--to`.
NBCONVERT_SUFFIXES = frozendict(
    {"notebook": ".ipynb", "markdown": ".md", "script": ".py", "python": ".py", "rst": ".rst"}
)


def analyze_pandoc(context: CommandContext) -> str:
    output_file = context.args.get_value("--output")
    inputs = context.args.operands
    if output_file in ("", "-"):
        return context.symbols.derive_symbol(*(read_file(context, word) for word in inputs))
    _write_conversion(context, inputs, output_file)
    return UNKNOWN


def analyze_nbconvert(context: CommandContext) -> str:
    """`--output` is relative to the notebook's directory, and its suffix is optional."""
    args = context.args
    name = args.get_value("--output")
    suffix = NBCONVERT_SUFFIXES.get(args.get_value("--to"))
    if name and suffix and args.operands and not args.has_option("--stdout"):
        directory = args.get_value("--output-dir") or os.path.dirname(args.operands[0])
        output_file = os.path.join(directory, name.removesuffix(suffix) + suffix)
        _write_conversion(context, args.operands, output_file)
    return UNKNOWN


def _write_conversion(context: CommandContext, inputs: list[str], output_file: str) -> None:
    """An output that is named after an input, as `a_executed.ipynb` is, is only being updated."""
    content = context.symbols.derive_symbol(*(read_file(context, word) for word in inputs))
    output_name = os.path.basename(output_file)
    stems = [os.path.splitext(os.path.basename(word))[0] for word in inputs]
    if (
        not inputs
        or output_name.endswith(RENDERED_SUFFIXES)
        or output_name.startswith(tuple(stems))
    ):
        write_file(context, output_file, content, EffectKind.WRITE_EDIT)
    else:
        write_file(context, output_file, content, is_unrelated=True)


HANDLERS = frozendict({"pandoc": analyze_pandoc, "nbconvert": analyze_nbconvert})
