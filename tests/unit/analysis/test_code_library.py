"""The loading of `rules/library.toml`, and the registry of its actions."""

import pytest

from callfence.analysis.code.actions.registry import ACTION_FUNCTIONS
from callfence.analysis.code.library import Action, Language, compile_library, load_library


def test_every_action_has_a_function():
    assert set(ACTION_FUNCTIONS) == set(Action)


def test_every_action_is_used():
    used_actions = {action for table in load_library().values() for action in table.values()}
    assert used_actions == set(Action)


def test_language_table_overrides_the_common_table():
    tables = {"common": {"return_argument": ".resolve"}, "python": {"remove_file": ".resolve"}}
    library = compile_library(tables)
    assert library[Language.PYTHON][".resolve"] is Action.REMOVE_FILE
    assert library[Language.JAVASCRIPT][".resolve"] is Action.RETURN_ARGUMENT


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"python": {"remove_fiel": "os.remove"}}, r"unknown action 'remove_fiel' in \[python\]"),
        ({"common": {"say": "print"}}, r"unknown action 'say' in \[common\]"),
        ({"pyhton": {}}, r"unknown table \[pyhton\]"),
    ],
)
def test_unknown_key_is_a_load_error(tables, message):
    with pytest.raises(ValueError, match=message):
        compile_library(tables)
