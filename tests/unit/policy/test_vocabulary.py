"""An undefined name in `rules/vocabulary.toml` or `rules/requests.toml` is a load error."""

from copy import deepcopy

import pytest

from callfence.model.effect_kinds import EffectKind
from callfence.model.rules import MatchKey
from callfence.policy.consent.phrases import PhraseListError, validate_phrase_lists
from callfence.policy.sentences.grammar import compile_grammar
from callfence.policy.sentences.semantics import ExtensionKey
from callfence.policy.sentences.vocabulary import VocabularyError
from callfence.storage.resources import load_resource


@pytest.fixture
def vocabulary():
    return deepcopy(load_resource("vocabulary"))


@pytest.fixture
def phrase_lists():
    return deepcopy(load_resource("requests"))


@pytest.mark.parametrize(
    ("production", "semantics", "expected_message"),
    [
        ("run <porgram>", {}, "unknown nonterminal or slot <porgram>"),
        ("run [!<porgram>+]", {}, "unknown nonterminal or slot <porgram>"),
        ("run <Program>", {}, "malformed reference <Program>"),
        ("run (it|them", {}, "unbalanced brackets"),
        ("run (it|them]", {}, "unbalanced brackets"),
        ("run it)", {}, "unbalanced brackets"),
        ("run it", {"command": "$bilds"}, r"unknown word list \$bilds"),
        ("run it", {"comand": "make *"}, "comand"),
        ("run it", {"unless": [{"comand": "make *"}]}, "comand"),
        ("run it", [{"effect": "run"}, {"effect": "infra.destory"}], "infra.destory"),
        ("run it", {"effect": "run", "extra_denied_effects": "delte"}, "delte"),
    ],
)
def test_invalid_production_is_a_load_error(vocabulary, production, semantics, expected_message):
    vocabulary["grammar"]["action"][production] = semantics
    with pytest.raises(VocabularyError, match=f"<action>: .*{expected_message}"):
        compile_grammar(vocabulary)


@pytest.mark.parametrize(
    ("table", "name"), [("grammar", "prohibition"), ("word_lists", "qualifiers")]
)
def test_missing_definition_that_code_uses_is_a_load_error(vocabulary, table, name):
    del vocabulary[table][name]
    with pytest.raises(VocabularyError, match=name):
        compile_grammar(vocabulary)


def test_nonterminal_cannot_shadow_a_slot(vocabulary):
    vocabulary["grammar"]["host"] = "server"
    with pytest.raises(VocabularyError, match="<host>"):
        compile_grammar(vocabulary)


def test_every_condition_and_effect_in_the_grammar_has_a_description(vocabulary):
    cases = [
        case
        for productions in compile_grammar(vocabulary).productions.values()
        for production in productions
        for case in production.semantics
    ]
    for case in cases:
        for key, value in case.conditions.union(*case.exceptions):
            if key in (MatchKey.EFFECT, ExtensionKey.EXTRA_DENIED_EFFECTS):
                assert set(value) <= {*EffectKind, *vocabulary["effect_descriptions"]}
            else:
                assert key in vocabulary["condition_descriptions"]


def test_shipped_phrase_lists_are_valid(phrase_lists):
    validate_phrase_lists(phrase_lists)


@pytest.mark.parametrize(
    ("name", "text", "expected_message"),
    [
        ("requests", "<verb> <targte>", "unknown list or placeholder <targte>"),
        ("hnits", "wipe", "unknown list 'hnits'"),
    ],
)
def test_unknown_name_in_a_phrase_list_is_a_load_error(phrase_lists, name, text, expected_message):
    phrase_lists["effects"]["delete"][name] = text
    with pytest.raises(PhraseListError, match=expected_message):
        validate_phrase_lists(phrase_lists)


def test_missing_phrase_list_is_a_load_error(phrase_lists):
    del phrase_lists["lists"]["negators"]
    with pytest.raises(PhraseListError, match="negators"):
        validate_phrase_lists(phrase_lists)
