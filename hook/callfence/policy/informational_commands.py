"""Commands that only print their version, their help or what they would do.

A sentence forbids an action, so it does not apply to these. A pattern is literal, and does.
"""

from collections.abc import Iterable

from callfence.analysis.runtime.argument_matching import DISABLING_VALUES
from callfence.analysis.specs.catalog import Catalog
from callfence.analysis.specs.command_line import (
    DRY_RUN_OPTIONS,
    HELP_OPTIONS,
    CommandLine,
    parse_command_line,
)
from callfence.analysis.specs.program import UNKNOWN_PROGRAM
from callfence.facts.workspace import Facts
from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect
from callfence.model.rules import MatchKey, Rule, RuleForm, get_match_values
from callfence.model.symbols import is_concrete
from callfence.policy.script_aliases import get_script_alias

# Only as the sole argument: in `helm upgrade --version 2`, the option selects a chart.
SOLE_INFORMATIONAL_ARGUMENTS = ("--version", "-version", "--help")
# For other programs, such as pytest, `-v` means verbose.
SHORT_VERSION_COMMANDS = frozenset(
    [
        *((program, "-v") for program in ("npm", "npx", "pnpm", "yarn", "bun", "node", "docker")),
        *((program, "-V") for program in ("python", "python3", "pip", "pip3", "uv", "cargo")),
        *((program, "version") for program in ("go", "git", "docker", "terraform", "helm")),
        ("kubectl", "version"),
        ("docker", "compose", "version"),
    ]
)
HELP_SUBCOMMAND_PROGRAMS = ("npm", "pnpm", "pip", "uv", "cargo", "go", "git", "docker", "helm")


def is_exempt_from_sentence(
    rule: Rule, effect: Effect, facts: Facts, catalogs: Iterable[Catalog]
) -> bool:
    """Return whether `rule` is a sentence, and `effect` runs an informational command.

    The first of `catalogs` that knows the program decides.
    """
    if rule.form is not RuleForm.SENTENCE or effect.kind is not EffectKind.RUN:
        return False
    command = effect.command
    # Analysis reports each goal of `make -n a b` as a command of its own, without the options.
    parent = command.parent
    is_make = parent is not None and command.program_name == parent.program_name == "make"
    if parent and is_make and command.script_path == parent.script_path:
        command = parent
    argument = _find_informational_argument(command, facts, catalogs)
    if not argument:
        return False
    # "Never run `git push --dry-run`" is about exactly that.
    patterns = (text for match in rule.match for text in get_match_values(match, MatchKey.COMMAND))
    return not any(argument in pattern.split() for pattern in patterns)


def _find_informational_argument(
    command: Command, facts: Facts, catalogs: Iterable[Catalog]
) -> str:
    """Return the argument that makes `command` informational, or an empty string."""
    program, *arguments = command.argv
    if "/" in program or not all(map(is_concrete, arguments)):
        return ""  # a script may ignore its arguments, and an unknown word may cancel them
    is_sole_argument = len(arguments) == 1 and arguments[0] in SOLE_INFORMATIONAL_ARGUMENTS
    if is_sole_argument or command.argv in SHORT_VERSION_COMMANDS:
        return arguments[-1]
    if program in HELP_SUBCOMMAND_PROGRAMS and arguments[:1] == ["help"]:
        return "help"
    lines = (parse_command_line(command.argv, catalog) for catalog in catalogs)
    line = next((line for line in lines if line.spec is not UNKNOWN_PROGRAM), None)
    if line is None or _runs_package_script(line):
        return ""
    if line.get_value("--dry-run") in DISABLING_VALUES:
        return ""
    option = next((name for name in (*HELP_OPTIONS, *DRY_RUN_OPTIONS) if name in line.options), "")
    return "" if not option or _has_state_changing_effect(command, facts) else option


def _runs_package_script(line: CommandLine) -> bool:
    """`npm run deploy --dry-run` still runs the script."""
    words = [*line.name.split(), *line.operands]
    return words[1:2] == ["run"] or get_script_alias(words) is not None


def _has_state_changing_effect(command: Command, facts: Facts) -> bool:
    return any(
        effect.command is command and effect.kind is not EffectKind.RUN and effect.may_change_state
        for effect in facts.effect_log.effects
    )
