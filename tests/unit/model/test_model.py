"""The invariants that the other packages rely on."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callfence.model.command import Command
from callfence.model.decision import Verdict
from callfence.model.effect_kinds import EffectKind, expand_effect_families
from callfence.model.effect_log import EffectLog
from callfence.model.effects import Effect
from callfence.model.globs import LazyGitignore, compile_gitignore
from callfence.model.paths import expand_home
from callfence.model.rules import Layer, Rule, Tier
from callfence.model.symbols import SymbolTable, escape_reserved, is_concrete
from callfence.model.taint import TaintKind, TaintSource


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("\U00040000\U000dffff")))
def test_escaped_text_is_concrete_and_names_the_same_file(text):
    assert is_concrete(escape_reserved(text))
    assert os.fsencode(escape_reserved(text)) == os.fsencode(text)


def test_a_derived_symbol_keeps_the_taint_and_not_the_text():
    symbols = SymbolTable()
    source = TaintSource(TaintKind.FILE, "/app/.env")
    symbol = symbols.create_symbol([source], lambda: "content")
    derived = symbols.derive_symbol(f"before {symbol}")
    assert symbols.get_taint_sources(derived) == {source}
    assert symbols.concretize(f"{symbol} {derived}") == f"content {derived}"


def test_verdicts_and_tiers_compare_by_strictness():
    assert sorted(Verdict, reverse=True) == ["deny", "ask", "pass", "allow"]
    assert sorted(Tier, reverse=True) == ["hard_deny", "soft_deny", "ask", "allow"]


@pytest.mark.parametrize(
    ("rule", "overriding_layers"),
    [
        (Rule(id="a", tier=Tier.SOFT_DENY), {"project", "user", "managed"}),
        (Rule(id="a", tier=Tier.ASK, layer=Layer.USER), {"user", "managed"}),
        (Rule(id="a", tier=Tier.SOFT_DENY, layer=Layer.MANAGED), {"managed"}),
        (Rule(id="a", tier=Tier.HARD_DENY), set()),
        (Rule(id="callfence.unclear", tier=Tier.ASK), set()),
    ],
)
def test_which_layers_override_a_rule(rule, overriding_layers):
    assert {layer for layer in Layer if rule.is_overridable_from(layer)} == overriding_layers


def test_an_effect_of_the_wrong_class_is_rejected():
    command = Command(argv=("rm",), name="rm", cwd="/")
    with pytest.raises(TypeError, match="must be a DeleteEffect"):
        EffectLog().add_effect(Effect(EffectKind.DELETE, command, "/app"))


def test_an_unknown_effect_family_is_an_error():
    with pytest.raises(ValueError, match="destory"):
        expand_effect_families("infra.destory")


@pytest.mark.parametrize(
    ("path", "expected"),
    [("~", "/h"), ("~/a", "/h/a"), ("${HOME}/a", "/h/a"), ("~a", "~a"), ("$HOMES", "$HOMES")],
)
def test_expand_home(path, expected):
    assert expand_home(path, "/h") == expected


@given(
    lines=st.lists(st.from_regex(r"!?/([ab/*? ]|\[ab\]|\\\*){1,6}", fullmatch=True), max_size=3),
    path=st.from_regex(r"(/[ab*]{1,2}){1,3}/?", fullmatch=True),
)
def test_lazy_gitignore_agrees_with_the_compiled_one(lines, path):
    assert LazyGitignore(lines).matches_path(path) == compile_gitignore(lines)(path)
