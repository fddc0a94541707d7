"""Generate representative calls for a rule, so that rules compare by meaning and not by text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from callfence.critique.example_calls import create_tool_call
from callfence.critique.simulation import (
    Simulation,
    simulate_call,
    simulate_example,
    use_rule_project,
)
from callfence.facts.workspace import create_facts
from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind, expand_effect_families
from callfence.model.effects import PATH_KINDS, create_effect
from callfence.model.paths import expand_home
from callfence.model.rules import Match, MatchKey, Rule, get_match_values
from callfence.model.tool_call import ToolCall

# Instantiates a wildcard. No rule names it, so only another wildcard matches it.
PLACEHOLDER = "zq0"
# The conditions that a probe can instantiate. The others depend on the disk or on other commands.
SIMULATED_KEYS = (
    MatchKey.EFFECT,
    MatchKey.COMMAND,
    MatchKey.WITHIN,
    MatchKey.TOOL,
    MatchKey.PATH,
    MatchKey.TARGET,
    MatchKey.HOST,
)
# The further conditions that a command with no wildcard determines.
LITERAL_COMMAND_KEYS = (MatchKey.LOCATION, MatchKey.FILE, MatchKey.RECURSIVE, MatchKey.PRODUCTION)
# Negation, character classes, groups and escapes: a placeholder cannot represent these.
UNSUPPORTED_SYNTAX = re.compile(r"^!|[\[(\\]")
TRAILING_WILDCARD = re.compile(r"[ :]\*$")


class Probe(NamedTuple):
    """One hypothetical call that represents every call matching `source_table`."""

    simulation: Simulation
    source_table: Match

    def matches_rule(self, rule: Rule) -> bool:
        """Return whether `rule` matches, assuming the conditions it shares with `source_table`.

        Its exceptions are ignored, and a table with an undecidable condition does not match.
        """
        tables = (self._remove_assumed_conditions(table) for table in rule.match)
        decidable_tables = tuple(
            table
            for table in tables
            if all(self._is_decidable(key, value) for key, value in table.items())
        )
        return self.simulation.matches_rule(replace(rule, match=decidable_tables, unless=()))

    def matches_source(self, rule: Rule) -> bool:
        """Return whether it meets `source_table`, which is one of the tables of `rule`."""
        return self.matches_rule(replace(rule, match=(self.source_table,)))

    def _remove_assumed_conditions(self, table: Match) -> Match:
        return frozendict(
            (key, value)
            for key, value in table.items()
            if key in SIMULATED_KEYS or self.source_table.get(key) != value
        )

    def _is_decidable(self, key: MatchKey, value: object) -> bool:
        """Return whether this condition has the same result for every call that is represented."""
        if key in LITERAL_COMMAND_KEYS:
            commands = get_match_values(self.source_table, MatchKey.COMMAND)
            return bool(commands) and not any("*" in command for command in commands)
        if key is MatchKey.PROTECTED:
            return value is True
        return key in SIMULATED_KEYS


def is_assumed_key(key: MatchKey) -> bool:
    """Return whether a probe meets this condition only if its source table has the same one."""
    return key not in (*SIMULATED_KEYS, *LITERAL_COMMAND_KEYS, MatchKey.PROTECTED)


def generate_probes(rule: Rule, base_call: ToolCall) -> Iterator[Probe]:
    """Yield probes for each `match` table of `rule`, or none if a pattern is unsupported."""
    patterns = (text for table in rule.match for text in get_match_values(table, *SIMULATED_KEYS))
    if any(UNSUPPORTED_SYNTAX.search(pattern) for pattern in patterns):
        return
    rule_call = use_rule_project(base_call, rule)
    for table in rule.match:
        for simulation in _simulate_table(table, rule_call):
            yield Probe(simulation, table)


def _simulate_table(table: Match, base_call: ToolCall) -> Iterator[Simulation]:
    commands = get_match_values(table, MatchKey.COMMAND) or get_match_values(table, MatchKey.WITHIN)
    if commands:
        for pattern in commands:
            for script in _instantiate_command(pattern):
                effects, facts = simulate_example(base_call, script)
                if any(map(is_assumed_key, table)):
                    # An assumed option or method can change what the command does.
                    effects = [effect for effect in effects if effect.kind is EffectKind.RUN]
                yield Simulation(effects, facts)
    elif tool_patterns := get_match_values(table, MatchKey.TOOL):
        for pattern in tool_patterns:
            yield simulate_call(create_tool_call(base_call, pattern.replace("*", PLACEHOLDER), {}))
    else:
        yield from _simulate_effects(table, base_call)


def _instantiate_command(pattern: str) -> Iterator[str]:
    """Yield commands matching `pattern`. A trailing wildcard gives one with no arguments too."""
    prefix = TRAILING_WILDCARD.sub("", pattern)
    script = prefix.replace("*", PLACEHOLDER)
    yield script
    if prefix != pattern:
        yield f"{script} {PLACEHOLDER} {PLACEHOLDER}"


def _simulate_effects(table: Match, base_call: ToolCall) -> Iterator[Simulation]:
    """Yield one synthetic effect for each kind and target that `table` selects."""
    facts = create_facts(base_call)
    command = Command(
        argv=(PLACEHOLDER,), name=PLACEHOLDER, cwd=base_call.project_dir, normal_form=PLACEHOLDER
    )
    paths = [
        path
        for pattern in get_match_values(table, MatchKey.PATH)
        for path in _instantiate_path(pattern, base_call)
    ]
    names = [
        re.sub(r"[*?]", PLACEHOLDER, pattern)
        for pattern in get_match_values(table, MatchKey.TARGET, MatchKey.HOST)
    ]
    for kind in _list_effect_kinds(table):
        default_target = f"/{PLACEHOLDER}" if kind in PATH_KINDS else PLACEHOLDER
        for target in paths or names or [default_target]:
            yield Simulation([create_effect(kind, command, target)], facts)


def _list_effect_kinds(table: Match) -> list[EffectKind]:
    """Return the kinds that `table` can match, in definition order."""
    kinds = frozenset(EffectKind)
    if families := get_match_values(table, MatchKey.EFFECT):
        kinds = expand_effect_families(*families)
    elif get_match_values(table, MatchKey.PATH):
        kinds = PATH_KINDS
    return [kind for kind in EffectKind if kind in kinds]


def _instantiate_path(pattern: str, base_call: ToolCall) -> Iterator[str]:
    """Yield absolute paths that the gitignore-style `pattern` matches."""
    path = pattern.removeprefix("./").replace("**", "*/*")
    if path.endswith("/"):
        path += "*"
    path = path.replace("*", PLACEHOLDER).replace("?", PLACEHOLDER[0])
    if path.startswith("//"):
        yield path.removeprefix("/")
    elif path.startswith("~/"):
        yield expand_home(path, base_call.app_paths.home)
    else:
        yield f"{base_call.project_dir}/{path.lstrip('/')}"
        matches_at_any_depth = "/" not in pattern.rstrip("/")
        if matches_at_any_depth:
            yield f"{base_call.project_dir}/{PLACEHOLDER}/{path}"
