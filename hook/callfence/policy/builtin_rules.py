"""The default rules, from rules/packs."""

from functools import cache

from callfence.model.rules import Layer, Rule
from callfence.policy.rule_tables import parse_rule_table
from callfence.storage.resources import list_resources, load_compiled, parse_resource

COMPILER_MODULES = ("model/rules.py", "policy/match_tables.py", "policy/rule_tables.py")


@cache
def get_builtin_rules() -> tuple[Rule, ...]:
    pack_paths = [f"rules/{name}.toml" for name in list_resources("packs")]
    return load_compiled("packs", [*pack_paths, *COMPILER_MODULES], compile_builtin_rules)


def compile_builtin_rules() -> tuple[Rule, ...]:
    """Raises `ValueError` if a pack has an unknown key or value."""
    rules = []
    for pack_name in list_resources("packs"):
        for table in parse_resource(pack_name)["rule"]:
            try:
                rules.append(parse_rule_table(table, Layer.BUILT_IN))
            except ValueError as error:
                raise ValueError(f"rules/{pack_name}.toml, {table.get('id')}: {error}") from error
    return tuple(rules)
