"""Parse a justfile, and evaluate its expressions."""

import os
import re
from typing import NamedTuple

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import get_variable
from callfence.analysis.runtime.execution import run_shell
from callfence.analysis.runtime.paths import resolve_path
from callfence.analysis.runtime.scripts import load_script
from callfence.analysis.tasks.common import join_continued_lines
from callfence.model.paths import join_normalized
from callfence.model.symbols import UNKNOWN

STRING = r"""'[^'\n]*'|"(?:\\.|[^"\\\n])*"|`[^`\n]*`"""
# Groups: name, parameters, dependencies, body.
RECIPE = re.compile(
    rf"^@?([\w-]++)((?:{STRING}|[^:\n'\"`])*+):(?!=)([^\n#]*).*((?:\n++[ \t].*)*)", re.MULTILINE
)
# Groups: keyword, name, expression.
ASSIGNMENT = re.compile(r"^(export |alias |set )? *+([\w-]++) *:= *(.*)", re.MULTILINE)
# Groups: variadic marker, export marker, name, default.
PARAMETER = re.compile(rf"([*+]?)(\$?)([\w-]+)(?: *= *({STRING}|\(.*?\)|[\w-]+))?")
# Groups: the name in `name`, or the name and the arguments in `(name arguments)`.
DEPENDENCY = re.compile(r"([\w-]+)|\(([\w-]+)([^)]*)\)")
IMPORT = re.compile(r"""^import\??\s+["'](.*)["']""", re.MULTILINE)
TERM = re.compile(rf"{STRING}|[\w-]+\((?:{STRING}|[^()])*+\)|[\w-]+|/")
STRING_OR_COMMENT = re.compile(rf"(?P<string>{STRING})|#.*")
DIRECTORY_FUNCTIONS = ("justfile_directory", "justfile_dir")


class Parameter(NamedTuple):
    name: str
    default_expression: str
    is_variadic: bool
    is_exported: bool


class Dependency(NamedTuple):
    recipe_name: str
    argument_terms: list[str]


class Recipe(NamedTuple):
    path: str
    parameters: list[Parameter]
    dependencies: list[Dependency]
    body: str


class Justfile:
    def __init__(self, context: CommandContext) -> None:
        self.context = context
        self.recipes: dict[str, Recipe] = {}
        self.aliases: dict[str, str] = {}
        self.exported_names: set[str] = set()
        self.values: dict[str, str] = {}  # the variables evaluated or overridden so far
        self._expressions: dict[str, str] = {}
        self._parsed_paths: set[str] = set()

    def parse_file(self, path: str, text: str) -> None:
        """Add the definitions in `text` and in the files that it imports."""
        self._parsed_paths.add(path)
        text = join_continued_lines(text)
        for keyword, name, expression in ASSIGNMENT.findall(text):
            if keyword == "alias ":
                self.aliases[name] = expression.strip()
            else:
                self._expressions[name] = expression.strip()
            if keyword == "export ":
                self.exported_names.add(name)
        for name, parameters, dependencies, body in RECIPE.findall(text):
            self.recipes[name] = Recipe(
                path, _parse_parameters(parameters), _parse_dependencies(dependencies), body
            )
        for relative_path in IMPORT.findall(text):
            imported_path = join_normalized(os.path.dirname(path), relative_path)
            if imported_path not in self._parsed_paths:
                self.parse_file(imported_path, load_script(self.context, imported_path) or "")

    def evaluate_expression(self, expression: str, arguments: dict[str, str]) -> str:
        """Return the concatenated terms of `expression`. `arguments` are the recipe's."""
        is_conditional = "if " in expression and "{" in expression
        if is_conditional:
            return UNKNOWN
        code = STRING_OR_COMMENT.sub(lambda match: match["string"] or "", expression)
        parts = [self.evaluate_term(term, arguments) for term in TERM.findall(code)]
        self.context.budget.charge_size(len(parts), sum(map(len, parts)))
        return "".join(parts)

    def evaluate_term(self, term: str, arguments: dict[str, str]) -> str:
        if term == "/":
            return term
        if term.startswith(("'", '"')):
            return term[1:-1].replace('\\"', '"')
        if term.startswith("`"):
            return run_shell(self.context, term[1:-1]).rstrip("\n")
        name, parenthesis, argument_text = term.partition("(")
        if parenthesis:
            args = [self.evaluate_term(arg, arguments) for arg in TERM.findall(argument_text[:-1])]
            return self._call_function(name, args)
        return arguments[name] if name in arguments else self._evaluate_variable(name)

    def _call_function(self, name: str, args: list[str]) -> str:
        if name.startswith("env") and args:
            default = args[1] if len(args) > 1 else UNKNOWN
            return get_variable(self.context, args[0]) or default
        if name in DIRECTORY_FUNCTIONS:
            return resolve_path(self.context, ".")
        return self.context.symbols.derive_symbol(*args)

    def _evaluate_variable(self, name: str) -> str:
        if name not in self.values:
            self.values[name] = UNKNOWN  # also what a circular reference evaluates to
            if name in self._expressions:
                self.values[name] = self.evaluate_expression(self._expressions[name], {})
        return self.values[name]


def _parse_parameters(text: str) -> list[Parameter]:
    return [
        Parameter(name, default, bool(variadic_marker), bool(export_marker))
        for variadic_marker, export_marker, name, default in PARAMETER.findall(text)
    ]


def _parse_dependencies(text: str) -> list[Dependency]:
    return [
        Dependency(bare_name or called_name, TERM.findall(argument_text))
        for bare_name, called_name, argument_text in DEPENDENCY.findall(text)
    ]
