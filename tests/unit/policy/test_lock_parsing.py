"""Inputs on which the lock's fuzz target failed."""

import json

import pytest

from callfence.model.effect_kinds import KINDS_BY_FAMILY
from callfence.model.rules import MatchKey, Tier
from callfence.policy.conditions.registry import CONDITIONS
from callfence.policy.lock.schema import parse_lock
from callfence.policy.match_tables import parse_match_table
from callfence.policy.sentences.descriptions import describe_rule


def create_entry(text, match):
    translation = {"rules": [{"match": match}], "stops": ["a"], "passes": ["b"]}
    return {"tier": "ask", "text": text, "translation": translation}


def test_a_lone_surrogate_in_an_example_invalidates_its_entry():
    entry = create_entry("a", {"effect": "run"})
    entry["translation"]["stops"] = [{"call": "a", "input": {"name": "\ud800"}}]
    lock = parse_lock(json.dumps({"version": 1, "sentences": [entry]}))
    assert not lock.entries
    assert len(lock.errors) == 1


@pytest.mark.parametrize("family", KINDS_BY_FAMILY)
def test_every_effect_family_has_a_description(family):
    assert describe_rule(Tier.ASK, (parse_match_table({"effect": family}),), (), "")


@pytest.mark.parametrize("key", MatchKey)
def test_every_match_key_has_a_description(key):
    for value in (True, False) if CONDITIONS[key].is_flag else [CONDITIONS[key].choices or ("a",)]:
        assert describe_rule(Tier.ASK, (frozendict({key: value}),), (), "")


def test_a_lone_surrogate_invalidates_only_its_own_entry():
    entries = [create_entry("a", {"effect": "\ud800"}), create_entry("b", {"effect": "run"})]
    lock = parse_lock(json.dumps({"version": 1, "sentences": entries}))
    assert [entry.text for entry in lock.entries.values()] == ["b"]
    assert lock.errors == ["sentence 1: it has a \\u escape that is not a character"]
