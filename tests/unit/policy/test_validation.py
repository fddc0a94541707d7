"""Diagnostics for an invalid callfence.toml."""

import pytest

from callfence.model.rules import Layer
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.policy.loader import build_policy
from callfence.policy.match_tables import serialize_match
from callfence.policy.schema import MatchTable
from callfence.policy.sources import MAX_DIAGNOSTICS, PolicySource

RULE = '[[rule]]\nid = "a"\ntier = "ask"\n'


def build_user_policy(text):
    return build_policy([PolicySource(Layer.USER, "policy", text)], agents=())


@pytest.mark.parametrize(
    ("text", "line_number", "message_part", "weakens_policy"),
    [
        ('# soft_deni = 1\n\nsoft_deni = ["x"]', 3, 'did you mean "soft_deny"', True),
        ('ask = []\nsoft_deny = [\n"a"\n"b"]', 4, "not valid TOML", True),
        ("ask = [\u201cx\u201d]", 1, "curly quotes", True),
        ('ask = "Bash(x)"', 1, "must be a list", True),
        ('ask = [\n"Bash(ok)",\n"Bash(oops",\n]', 3, "Bash(oops", True),
        ('ask = [\n"git.discrad"]', 2, 'did you mean "git.discard"', True),
        ('allow = [\n"git.discrad"]', 2, 'did you mean "git.discard"', False),
        ('ask = ["$Defaults"]', 1, 'did you mean "$defaults"', True),
        ('[terms]\nask = ["Bash(x)"]', 2, "before the first [heading]", True),
        ('[terms]\nmode = "audit"', 2, "before the first [heading]", True),
        ("[terms]\nmasking = false", 2, "before the first [heading]", True),
        ('[environment]\nask = ["Bash(x)"]', 2, "before the first [heading]", True),
        ('[environment]\ntrusted_hosts = [\n"https://a.example"]', 3, "no scheme", False),
        (f'{RULE}match.effect = "run"\n{RULE}match.efect = "run"', 8, 'mean "effect"', True),
        (f'{RULE}match = {{ effect = "git.psuh" }}', 4, 'did you mean "git.push"', True),
        (f'{RULE}match = {{ place = "projekt" }}', 4, 'did you mean "project"', True),
        (f'{RULE}match = {{ remote = "yes" }}', 4, "true or false", True),
        (f"{RULE}match = {{ path = [] }}", 4, "path is empty", True),
        (f"{RULE}match = {{}}", 4, "no conditions", True),
        (f"\n{RULE}", 2, "needs `stops`, or a match", True),
        ('[rule]\nid = "a"', 1, "double brackets", True),
        ("ask = " + "[" * 5000, 1, "could not read", True),
    ],
)
def test_diagnostic_names_the_line(text, line_number, message_part, weakens_policy):
    (diagnostic,) = build_user_policy(text).diagnostics
    assert (diagnostic.line_number, diagnostic.weakens_policy) == (line_number, weakens_policy)
    assert message_part in diagnostic.message


def test_harmless_diagnostics_do_not_displace_a_weakening_one():
    text = f"allow = {list(range(2 * MAX_DIAGNOSTICS))}\nask = ['Bash(oops']"
    weakens_flags = [item.weakens_policy for item in build_user_policy(text).diagnostics]
    assert weakens_flags == [False] * MAX_DIAGNOSTICS + [True]


def test_schema_accepts_every_builtin_match():
    for rule in get_builtin_rules():
        for match in rule.match + rule.unless:
            assert MatchTable.model_validate(serialize_match(match)).model_fields_set == set(match)
