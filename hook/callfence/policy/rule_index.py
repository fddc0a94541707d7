"""An index of rules by effect kind and program, so that a large policy stays fast."""

from collections.abc import Iterable
from itertools import product

from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind, expand_effect_families
from callfence.model.rules import Match, MatchKey, Rule, get_match_values
from callfence.policy.command_patterns import compile_command_pattern, normalize_command_name

ANY_PROGRAM = ""


class RuleIndex:
    def __init__(self, rules: Iterable[Rule]) -> None:
        # Each value is an ordered set.
        self._rules: dict[tuple[EffectKind, str], dict[Rule, None]] = {}
        for rule in rules:
            for match in rule.match:
                for key in product(_list_effect_kinds(match), _list_programs(match)):
                    self._rules.setdefault(key, {})[rule] = None

    def find_candidates(self, kind: EffectKind, commands: Iterable[Command]) -> Iterable[Rule]:
        """Return the rules that could match an effect of `kind` through one of `commands`."""
        candidates = self._rules.get((kind, ANY_PROGRAM), {})
        for command in commands:
            program = normalize_command_name(command.program_name)
            if program_rules := self._rules.get((kind, program)):
                candidates = candidates | program_rules
        return candidates


def _list_effect_kinds(match: Match) -> Iterable[EffectKind]:
    families = get_match_values(match, MatchKey.EFFECT)
    return expand_effect_families(*families) if families else EffectKind


def _list_programs(match: Match) -> set[str]:
    patterns = get_match_values(match, MatchKey.COMMAND)
    programs = {compile_command_pattern(pattern, "").program_name for pattern in patterns}
    if not programs or any("*" in program for program in programs):
        return {ANY_PROGRAM}
    return programs
