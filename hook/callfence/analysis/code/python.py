"""The `python` command."""

import ast
import os
import re
import warnings
from collections.abc import Sequence

from callfence.analysis.code.approximate_parser import parse_approximately
from callfence.analysis.code.approximate_tokenizer import Dialect
from callfence.analysis.code.interpreter import interpret_program, load_program, prepare_source
from callfence.analysis.code.library import Language
from callfence.analysis.code.placeholders import PLACEHOLDER_PREFIX
from callfence.analysis.code.syntax import Node, create_block
from callfence.analysis.code.values import FixedText
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command
from callfence.analysis.runtime.paths import resolve_path
from callfence.analysis.runtime.scripts import load_script
from callfence.model.symbols import UNKNOWN

SOURCE_NAME = "<callfence>"
# Constructs whose grammar differs between Python versions.
VERSION_DEPENDENT_SYNTAX = re.compile(
    r"""\b[ft]["']|^\s*(type \w+|(def|class) \w+\[|except \w+,)"""
)

# Invalid escape sequences in the analyzed code would otherwise warn on the hook's stderr.
warnings.filterwarnings("ignore", module=SOURCE_NAME)


def analyze_python(context: CommandContext) -> str:
    args = context.args
    operands = args.operands
    if args.has_option("--version"):
        return UNKNOWN
    if args.has_option("-c"):
        source = prepare_source(context, args.get_value("-c"))
        return _interpret_python(context, source, ["-c", *operands])
    if args.has_option("-m"):
        module_name = args.get_value("-m")
        module_path = _find_local_module(context, module_name)
        if module_path is None:
            return run_command(context, [module_name, *operands])
        operands = [module_path, *operands]
    if operands and os.path.basename(operands[0]) == "manage.py":
        return run_command(context, ["django-admin", *operands[1:]])
    program_context, source = load_program(context, operands)
    return _interpret_python(program_context, source, operands or [""])


def parse_python(source: str) -> Node:
    """Parse `source`. Code that Python itself would reject has no effects, and so is empty."""
    try:
        return ast.parse(source.removeprefix("\ufeff"), SOURCE_NAME)
    except SyntaxError as error:
        # The line may be valid in the user's Python, or after the shell substitutes a symbol.
        line = error.text or ""
        may_be_valid = PLACEHOLDER_PREFIX in line or VERSION_DEPENDENT_SYNTAX.search(line)
        return parse_approximately(source, Dialect.PYTHON) if may_be_valid else create_block([])
    except ValueError:  # the text was rejected before its syntax was checked
        return parse_approximately(source, Dialect.PYTHON)


def _find_local_module(context: CommandContext, module_name: str) -> str | None:
    stem = module_name.replace(".", "/")
    paths = [path for path in (f"{stem}.py", f"{stem}/__main__.py") if load_script(context, path)]
    return paths[0] if paths else None


def _interpret_python(context: CommandContext, source: str, argv: Sequence[str]) -> str:
    variables = {"__name__": FixedText("__main__"), "__file__": resolve_path(context, argv[0])}
    return interpret_program(context, Language.PYTHON, parse_python, source, argv, variables)


HANDLERS = frozendict({"python": analyze_python})
