"""Parsing `match` and `[[rule]]` tables, where an unknown key or value is a load error."""

import pytest

from callfence.model.rules import Layer, MatchKey
from callfence.policy import builtin_rules
from callfence.policy.match_tables import parse_match_table, serialize_match
from callfence.policy.rule_tables import parse_rule_table


def test_match_round_trips_through_its_table():
    match = parse_match_table({"effect": "delete", "place": ["home", "root"], "loses": False})
    assert match == {
        MatchKey.EFFECT: ("delete",),
        MatchKey.LOCATION: ("home", "root"),
        MatchKey.LOSES: False,
    }
    assert parse_match_table(serialize_match(match)) == match


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"efect": "run"}, 'unknown match key "efect"; did you mean "effect"'),
        ({"effect": "infra.destory"}, 'did you mean "infra.destroy"'),
        ({"place": ["home", "projekt"]}, 'did you mean "project"'),
        ({"file": "junk"}, 'unknown file "junk"'),
        ({"carries": "secrets"}, 'did you mean "secret"'),
        ({"guard": "none"}, 'unknown guard "none"'),
        ({"loses": "yes"}, "must be true or false"),
        ({"path": True}, "must be one or more strings"),
        ({"path": []}, "empty list"),
    ],
)
def test_invalid_match_table_raises(table, message):
    with pytest.raises(ValueError, match=message):
        parse_match_table(table)


def test_unknown_rule_key_raises():
    table = {"id": "a", "tier": "ask", "match": {"effect": "run"}, "unles": {"remote": True}}
    with pytest.raises(ValueError, match='did you mean "unless"'):
        parse_rule_table(table, Layer.BUILT_IN)


def test_invalid_builtin_rule_names_its_pack_and_id(monkeypatch):
    pack = {"rule": [{"id": "git.typo", "tier": "ask", "match": {"effect": "git.psuh"}}]}
    monkeypatch.setattr(builtin_rules, "list_resources", lambda directory: ["packs/git"])
    monkeypatch.setattr(builtin_rules, "parse_resource", lambda name: pack)
    with pytest.raises(ValueError, match=r"rules/packs/git\.toml, git\.typo: unknown effect"):
        builtin_rules.compile_builtin_rules()
