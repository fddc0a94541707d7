"""The `just` command: evaluate the requested recipes and their dependencies."""

import os
import re
import textwrap

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command, run_shell
from callfence.analysis.runtime.paths import change_directory, resolve_path
from callfence.analysis.runtime.scripts import enter_script, load_script
from callfence.analysis.tasks.common import (
    TaskFile,
    find_task_files,
    is_recursive_invocation,
    report_task,
)
from callfence.analysis.tasks.justfile import Justfile, Recipe
from callfence.model.symbols import UNKNOWN

JUSTFILE_NAMES = ("justfile", "Justfile", ".justfile")
INTERPOLATION = re.compile(r"\{\{((?:(?!\{\{).)*?)\}\}")


def analyze_just(context: CommandContext) -> str:
    args = context.args
    file = _find_justfile(context)
    if not file or args.has_option("--dry-run", "--list") or is_recursive_invocation(context):
        return UNKNOWN
    directory = args.get_value("--working-directory") or os.path.dirname(file.path)
    justfile = Justfile(change_directory(enter_script(context, file.path), directory))
    justfile.parse_file(file.path, file.text)
    words = list(args.operands)
    while words and "=" in words[0]:
        name, _, value = words.pop(0).partition("=")
        justfile.values[name] = value
    if not words:
        words = list(justfile.recipes)[:1]  # the first recipe is the default
    runner = RecipeRunner(justfile)
    while words:
        word = words.pop(0)
        name = justfile.aliases.get(word, word)
        if name not in justfile.recipes:
            break
        parameters = justfile.recipes[name].parameters
        is_variadic = any(parameter.is_variadic for parameter in parameters)
        argument_count = len(words) if is_variadic else len(parameters)
        recipe_args = words[:argument_count]
        del words[:argument_count]
        report_task(context, "just", name, *recipe_args)
        runner.run_recipe(name, recipe_args)
    return "".join(runner.output) or UNKNOWN


def _find_justfile(context: CommandContext) -> TaskFile | None:
    if names := context.args.get_values("--justfile"):
        return TaskFile(resolve_path(context, names[0]), load_script(context, names[0]) or "")
    return next(find_task_files(context, *JUSTFILE_NAMES), None)


class RecipeRunner:
    def __init__(self, justfile: Justfile) -> None:
        self.output: list[str] = []
        self._justfile = justfile
        self._invocations: set[tuple[str, ...]] = set()
        self._active_names: set[str] = set()

    def run_recipe(self, name: str, args: list[str]) -> None:
        """Evaluate the recipe `name` after its dependencies, once for each list of `args`."""
        justfile = self._justfile
        recipe = justfile.recipes.get(name)
        if recipe is None or name in self._active_names or (name, *args) in self._invocations:
            return
        justfile.context.budget.charge_steps()
        self._invocations.add((name, *args))
        self._active_names.add(name)
        env = {key: justfile.evaluate_term(key, {}) for key in justfile.exported_names}
        arguments = self._bind_arguments(recipe, args)
        for parameter in recipe.parameters:
            if parameter.is_exported:
                env[parameter.name] = arguments[parameter.name]
        for dependency in recipe.dependencies:
            values = [justfile.evaluate_term(term, arguments) for term in dependency.argument_terms]
            self.run_recipe(dependency.recipe_name, values)
        body = INTERPOLATION.sub(
            lambda match: justfile.evaluate_expression(match[1], arguments),
            textwrap.dedent(recipe.body).strip(),
        )
        context = enter_script(justfile.context, recipe.path).with_variables(env)
        self._run_body(context, body, [name, *args])
        self._active_names.remove(name)

    def _bind_arguments(self, recipe: Recipe, args: list[str]) -> dict[str, str]:
        arguments: dict[str, str] = {}
        for index, parameter in enumerate(recipe.parameters):
            if index >= len(args):
                value = self._justfile.evaluate_expression(parameter.default_expression, arguments)
            elif parameter.is_variadic:
                value = " ".join(args[index:])
            else:
                value = args[index]
            arguments[parameter.name] = value
        return arguments

    def _run_body(self, context: CommandContext, body: str, shell_args: list[str]) -> None:
        if body.startswith("#!"):
            interpreter_argv = body.removeprefix("#!").partition("\n")[0].split()
            self.output.append(run_command(context, interpreter_argv, stdin=body))
            return
        for line in filter(None, body.split("\n")):
            self.output.append(run_shell(context, line.lstrip("@- "), shell_args))


HANDLERS = frozendict({"just": analyze_just})
