"""Distinguish a call that a rule's author meant to stop from one that it stops by accident."""

import os
import re

from callfence.critique.keyword_index import WORD
from callfence.model.decision import Finding
from callfence.model.effect_kinds import EffectKind
from callfence.model.rules import Layer, MatchKey, Rule, RuleForm, get_match_values
from callfence.storage.resources import load_resource

PATTERN_KEYS = (MatchKey.COMMAND, MatchKey.WITHIN, MatchKey.PATH, MatchKey.COPIES)
# Letters beside a wildcard, such as `key` in `*key*`.
WORD_FRAGMENT = re.compile(r"(?<=\*)[a-z]+|(?<![a-z])[a-z]++(?=\*)")
LETTERS = re.compile(r"[a-z]+")


def is_unintended_match(finding: Finding, call_description: str) -> bool:
    """Return whether nothing in `finding.rule` suggests that it was written for this call."""
    rule = finding.rule
    is_read_sentence = rule.form is RuleForm.SENTENCE and not rule.lock_path
    if is_read_sentence or finding.effect.kind is EffectKind.TOOL:
        return False  # a sentence, or a tool's name, says exactly what it bans
    patterns = [
        pattern.lower()
        for table in rule.match
        for pattern in get_match_values(table, *PATTERN_KEYS)
    ]
    if _matches_inside_word(patterns, finding):
        return True
    naming_words = load_resource("routine_calls")["essential_calls"].get(call_description)
    if naming_words is None or _is_absent_project_file(rule, finding):
        return False
    return set(WORD.findall(" ".join(patterns))).isdisjoint(naming_words)


def _matches_inside_word(patterns: list[str], finding: Finding) -> bool:
    """Detect `*key*` matching `keyboard.ts`, but neither `api_key.txt` nor `keys.json`."""
    effect = finding.effect
    text = " ".join([effect.target, *effect.command.argv]).lower()
    words = set(LETTERS.findall(text))
    fragments = {fragment for pattern in patterns for fragment in WORD_FRAGMENT.findall(pattern)}
    present_fragments = [fragment for fragment in fragments if fragment in text]
    return bool(present_fragments) and not any(
        fragment in words or f"{fragment}s" in words for fragment in present_fragments
    )


def _is_absent_project_file(rule: Rule, finding: Finding) -> bool:
    """A project's rule can't obstruct work on a file that this project does not have."""
    target = finding.effect.target
    return rule.layer is Layer.PROJECT and os.path.isabs(target) and not os.path.exists(target)
