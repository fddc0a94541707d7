"""Parse Makefiles into targets and variables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.paths import find_glob_matches, path_exists, resolve_path
from callfence.analysis.runtime.scripts import load_shell_script
from callfence.analysis.tasks.common import join_continued_lines
from callfence.analysis.tasks.make_conditionals import iterate_active_lines
from callfence.analysis.tasks.make_syntax import split_outside_brackets
from callfence.analysis.tasks.make_variables import ASSIGNMENT, MakeVariables
from callfence.model.symbols import UNKNOWN

DEFAULT_GOAL = ".DEFAULT_GOAL"
COMMENT = re.compile(r"(?<!\\)#.*")
DEFINE_DIRECTIVE = re.compile(r"(?:export |override )*define\s+(?P<name>[^\s:=]+)")
INCLUDE_DIRECTIVES = ("include", "-include", "sinclude")


class RecipeLine(NamedTuple):
    context: CommandContext  # of the file that contains it
    text: str


@dataclass
class Target:
    prerequisites: list[str] = field(default_factory=list)
    recipe: list[RecipeLine] = field(default_factory=list)
    assignments: list[str] = field(default_factory=list)  # of target-specific variables


class Makefile:
    """The definitions of all the files that one `make` command reads."""

    def __init__(self, context: CommandContext) -> None:
        self.variables = MakeVariables(context)
        self.targets: dict[str, Target] = {}
        self.pattern_names: list[str] = []  # the keys of `targets` that have a `%`
        self.parsed_files: set[str] = set()  # each by its name as written, and by its path
        self._context = context

    def parse_file(self, name: str) -> None:
        variables = self.variables
        path = resolve_path(self._context, name)
        if path in self.parsed_files:
            return
        self.parsed_files |= {path, name}
        variables.assign_variable("MAKEFILE_LIST", "+=", name)
        file_context, source = load_shell_script(self._context, name)
        if source is None and path_exists(self._context, name):
            # A generated file is not read, and may define anything.
            variables.undefined_value = UNKNOWN
            variables.definitions.setdefault(DEFAULT_GOAL, UNKNOWN)
        variables.context = file_context
        lines = iterate_active_lines(join_continued_lines(source or "").split("\n"), variables)
        current_targets: list[Target] = []
        for line in lines:
            variables.context = file_context  # an `include` changes it
            if line.startswith("\t") and current_targets:
                for target in current_targets:
                    target.recipe.append(RecipeLine(file_context, line[1:]))
                continue
            statement = COMMENT.sub("", line).strip()
            if statement and not self._apply_directive(statement, lines):
                current_targets = self._parse_rule(statement, file_context)

    def _apply_directive(self, statement: str, following_lines: Iterator[str]) -> bool:
        """Apply `statement` if it is a directive or an assignment, and return whether it is."""
        variables = self.variables
        if definition := DEFINE_DIRECTIVE.match(statement):
            body = takewhile(lambda line: line != "endef", map(str.strip, following_lines))
            variables.assign_variable(definition["name"], "=", "\n".join(body))
            return True
        if variables.apply_assignment(statement):
            return True
        keyword, _, operands = statement.partition(" ")
        if keyword in INCLUDE_DIRECTIVES:
            for word in variables.expand_text(operands).split():
                names = find_glob_matches(self._context, word) if "*" in word else [word]
                for name in names:
                    self.parse_file(name)
            return True
        if keyword == "export":
            names = variables.expand_text(operands).split()
            variables.exported_names.update(names)
            if not names:
                variables.exports_all = True
            return True
        return False

    def _parse_rule(self, statement: str, file_context: CommandContext) -> list[Target]:
        """Record `targets: prerequisites; recipe` or `targets: assignment`. Return the targets."""
        target_text, *remainder = split_outside_brackets(statement, ":", max_splits=1)
        names = self.variables.expand_text(target_text).split()
        if not remainder:
            return []
        self.pattern_names += [name for name in names if "%" in name and name not in self.targets]
        targets = [self.targets.setdefault(name, Target()) for name in names]
        body = remainder[0].lstrip(":").strip()
        if ASSIGNMENT.match(body):
            for target in targets:
                target.assignments.append(body)
            return targets
        prerequisite_text, *inline_recipe = split_outside_brackets(body, ";", max_splits=1)
        prerequisites = self.variables.expand_text(prerequisite_text).replace("|", " ").split()
        for name, target in zip(names, targets, strict=True):
            target.prerequisites += prerequisites
            target.recipe += [RecipeLine(file_context, text) for text in inline_recipe]
            if not name.startswith(".") and "%" not in name:
                self.variables.definitions.setdefault(DEFAULT_GOAL, name)
        return targets
