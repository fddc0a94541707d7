"""An index of rules by their rarest keyword, so that comparing all rules takes linear time.

Unlike the engine's `RuleIndex`, it may omit a rule that matches only through the disk or an
unknown value. For the linter, that costs at most one finding.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from heapq import merge
from itertools import groupby

from callfence.analysis.specs.command_line import parse_command_line
from callfence.critique.probes import is_assumed_key
from callfence.critique.simulation import Simulation
from callfence.model.effect_kinds import EffectKind, expand_effect_families
from callfence.model.rules import Match, MatchKey, Rule, get_match_values
from callfence.policy.command_patterns import normalize_command_name
from callfence.policy.script_aliases import get_script_alias

# A word, an effect's kind, or a condition as a pair of its key and its value.
type Keyword = Hashable

WORD = re.compile(r"[^\W_]+")
WHOLE_WORD = re.compile(r"(?<![^\W_])(?<![*?])[^\W_]++(?![*?])")  # not adjacent to a wildcard
# A character class, a negation or a variable: the words in it need not occur in a match.
NON_LITERAL_SYNTAX = re.compile(r"[\[!$]")
NAME_KEYS = (MatchKey.PATH, MatchKey.HOST, MatchKey.TARGET, MatchKey.TOOL)


class KeywordIndex:
    def __init__(self, rules: Sequence[Rule], *, is_for_probes: bool = False) -> None:
        """With `is_for_probes`, a condition that a probe can only assume is a keyword too."""
        self._rules = rules
        requirements = [
            (index, table, keywords)
            for index, rule in enumerate(rules)
            for table in rule.match
            for keywords in _list_required_keywords(table, is_for_probes)
        ]
        counts = Counter(keyword for _, _, keywords in requirements for keyword in keywords)
        self._rule_indices: defaultdict[Keyword, list[int]] = defaultdict(list)
        for index, table, keywords in requirements:
            if keywords:
                self._rule_indices[min(keywords, key=lambda word: counts[word])].append(index)
            else:
                for kind in _list_effect_kinds(table):
                    self._rule_indices[kind].append(index)

    def find_candidates(
        self, simulation: Simulation, assumed_table: Match = frozendict()
    ) -> Iterator[Rule]:
        """Yield the rules that could match `simulation`, lazily and in their original order."""
        keywords = {*_list_call_keywords(simulation), *assumed_table.items()}
        indices = merge(*(self._rule_indices.get(keyword, ()) for keyword in keywords))
        return (self._rules[index] for index, _duplicates in groupby(indices))


def _list_required_keywords(table: Match, is_for_probes: bool) -> list[list[Keyword]]:
    """Return, for each alternative of `table`, keywords that every matching call has."""
    conditions = [item for item in table.items() if is_for_probes and is_assumed_key(item[0])]
    if patterns := get_match_values(table, MatchKey.COMMAND):
        return [[*_list_command_words(pattern), *conditions] for pattern in patterns]
    for key in NAME_KEYS:
        if patterns := get_match_values(table, key):
            return [[*_list_whole_words(pattern), *conditions] for pattern in patterns]
    return [[*conditions]]


def _list_command_words(pattern: str) -> list[str]:
    """Options are left out, since each has several spellings."""
    command_line = parse_command_line(pattern.split() or [pattern])
    words = [*command_line.name.split(" "), *command_line.operands]
    alias = get_script_alias(words) or words
    return _list_whole_words(" ".join(word for word in words if word in alias))


def _list_whole_words(pattern: str) -> list[str]:
    return [] if NON_LITERAL_SYNTAX.search(pattern) else WHOLE_WORD.findall(pattern.lower())


def _list_effect_kinds(table: Match) -> Iterable[EffectKind]:
    families = get_match_values(table, MatchKey.EFFECT)
    return expand_effect_families(*families) if families else EffectKind


def _list_call_keywords(simulation: Simulation) -> list[Keyword]:
    label = simulation.facts.call.label
    texts = [label.name, label.subject, *label.arguments]
    for effect in simulation.effects:
        texts.append(effect.target)
        for command in effect.command.iterate_ancestry():
            texts += [command.name, normalize_command_name(command.name), *command.argv]
    return [*WORD.findall(" ".join(texts).lower()), *(effect.kind for effect in simulation.effects)]
