"""The `make` command: evaluate the recipes of the goals and of their prerequisites."""

import os
import re
import shlex

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_shell
from callfence.analysis.runtime.paths import path_exists
from callfence.analysis.runtime.scripts import load_script
from callfence.analysis.tasks.common import is_recursive_invocation, report_task
from callfence.analysis.tasks.make_syntax import match_stem
from callfence.analysis.tasks.make_variables import ASSIGNMENT, escape_dollars
from callfence.analysis.tasks.makefile import DEFAULT_GOAL, Makefile, RecipeLine, Target
from callfence.model.symbols import UNKNOWN

MAKEFILE_NAMES = ("GNUmakefile", "makefile", "Makefile")
# These targets are only compiled, and a large project has thousands of them.
OBJECT_FILE_SUFFIXES = (".o", ".lo", ".Po", ".Plo")
# A recipe line that starts with `+` or invokes `$(MAKE)` runs even in a dry run.
ALWAYS_RUN_LINE = re.compile(r"^[@\s-]*\+|\$[({]MAKE[)}]")
# The characters charged per attempt, which bounds the product of targets and pattern rules.
PATTERN_MATCH_COST = 100


def analyze_make(context: CommandContext) -> str:
    args = context.args
    overrides = [word for word in args.operands if ASSIGNMENT.match(word)]
    # A number is the optional value of `-j` or `-l`.
    goals = [word for word in args.operands if word not in overrides and not word.isdecimal()]
    for goal in goals:
        report_task(context, "make", goal)
    if args.has_option("--version") or is_recursive_invocation(context):
        return UNKNOWN
    makefile = _load_makefile(context, overrides, goals)
    builder = TargetBuilder(context, makefile)
    for goal in goals or makefile.variables.expand_text(f"$({DEFAULT_GOAL})").split():
        builder.build_target(goal)
    return "".join(builder.output) or UNKNOWN


def _is_dry_run(context: CommandContext) -> bool:
    return context.args.has_option("--dry-run", "--question", "--touch")


def _load_makefile(context: CommandContext, overrides: list[str], goals: list[str]) -> Makefile:
    makefile = Makefile(context)
    variables = makefile.variables
    inherited_options = ["-n"] if _is_dry_run(context) else []
    recursive_command = shlex.join(["make", *inherited_options, *overrides])
    variables.definitions["MAKE"] = escape_dollars(recursive_command)
    variables.definitions["MAKECMDGOALS"] = " ".join(goals)
    for override in overrides:
        variables.apply_assignment(f"export {override}")
    variables.overridden_names = set(variables.exported_names)
    file_names = context.args.get_values("--file")
    if not file_names:
        file_names = [name for name in MAKEFILE_NAMES if load_script(context, name)][:1]
    for name in file_names:
        makefile.parse_file(name)
    return makefile


class TargetBuilder:
    def __init__(self, context: CommandContext, makefile: Makefile) -> None:
        self.output: list[str] = []
        self._context = context
        self._makefile = makefile
        # The Makefiles themselves are assumed to be up to date.
        self._built_names = set(makefile.parsed_files)

    def build_target(self, name: str) -> None:
        if name in self._built_names or name.endswith(OBJECT_FILE_SUFFIXES):
            return
        self._built_names.add(name)
        target, stem = self._resolve_target(name)
        variables = self._makefile.variables
        outer_definitions = variables.definitions
        if target.assignments:
            variables.definitions = dict(outer_definitions)
        for assignment in target.assignments:
            variables.apply_assignment(assignment)
        for prerequisite in target.prerequisites:
            self.build_target(prerequisite)
        variables.definitions |= _create_automatic_variables(name, stem, target.prerequisites)
        self._run_recipe(target.recipe)
        variables.definitions = outer_definitions

    def _resolve_target(self, name: str) -> tuple[Target, str]:
        """Return the explicit or pattern rule for `name`, and the stem that its `%` matches.

        Only a goal can use a rule that starts with `%`, or prerequisites that contain one.
        """
        targets = self._makefile.targets
        target = targets.get(name, Target())
        is_goal = name in self._context.args.operands
        if target.recipe or (not is_goal and path_exists(self._context, name)):
            return target, ""
        for pattern in self._makefile.pattern_names:
            self._context.budget.charge_characters(PATTERN_MATCH_COST)
            rule = targets[pattern]
            stem = match_stem(pattern, name)
            if rule.recipe and stem and (is_goal or not pattern.startswith("%")):
                prerequisites = [
                    prerequisite.replace("%", stem)
                    for prerequisite in rule.prerequisites
                    if is_goal or "%" not in prerequisite
                ]
                prerequisites += target.prerequisites
                return Target(prerequisites, rule.recipe, target.assignments), stem
        return target, ""

    def _run_recipe(self, recipe: list[RecipeLine]) -> None:
        variables = self._makefile.variables
        scripts = []
        for line in recipe:
            variables.context = line.context
            expanded = variables.expand_text(line.text)  # `$(shell ...)` runs even in a dry run
            if not _is_dry_run(self._context) or ALWAYS_RUN_LINE.search(line.text):
                scripts += [script.lstrip("@+- \t") for script in expanded.split("\n")]
        if ".ONESHELL" in self._makefile.targets:
            scripts = ["\n".join(scripts)]
        for script in filter(None, scripts):
            context = variables.context.with_variables(variables.expand_environment())
            self.output.append(run_shell(context, script))


def _create_automatic_variables(name: str, stem: str, prerequisites: list[str]) -> dict[str, str]:
    return {
        "@": name,
        "@D": os.path.dirname(name) or ".",
        "@F": os.path.basename(name),
        "*": stem,
        "<": prerequisites[0] if prerequisites else "",
        "^": " ".join(prerequisites),
        "?": " ".join(prerequisites),
    }


HANDLERS = frozendict({"make": analyze_make})
