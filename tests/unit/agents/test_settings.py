"""Reading Claude Code's settings files."""

import pytest

from callfence.agents.claude import settings
from callfence.agents.claude.settings_schema import find_schema_error
from callfence.model.app_paths import AppPaths
from callfence.storage.config_files import ConfigFileError
from callfence.storage.json_documents import read_json_object


def create_hook_settings(**handler):
    return {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "x"} | handler]}]}}


def test_files_come_in_order_of_precedence(tmp_path):
    drop_in_dir = tmp_path / "managed/managed-settings.d"
    drop_in_dir.mkdir(parents=True)
    for name in ("b.json", "a.json", "c"):
        (drop_in_dir / name).write_text("{}")
    app_paths = AppPaths.from_home(str(tmp_path), managed_dir=str(drop_in_dir.parent))
    files = settings.list_settings_files(app_paths, str(tmp_path / "app"))
    assert [(scope, path.rpartition("/")[2]) for scope, path in files] == [
        ("user", "settings.json"),
        ("project", "settings.json"),
        ("local", "settings.local.json"),
        ("managed", "managed-settings.json"),
        ("managed", "a.json"),
        ("managed", "b.json"),
    ]


@pytest.mark.parametrize(
    ("content", "document"), [(b'\xef\xbb\xbf{\r\n"a": 1}\r\n', {"a": 1}), (b"", {}), (b" \n", {})]
)
def test_a_byte_order_mark_or_a_blank_file_is_valid(tmp_path, content, document):
    (tmp_path / "settings.json").write_bytes(content)
    assert read_json_object(str(tmp_path / "settings.json")) == document


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\n"a": 1\n"b": 2}', "line 3: not valid JSON"),
        (b"[]", "one JSON object"),
        ("{}".encode("utf-16"), "save the file as UTF-8"),
        (b" " * 1_000_001, "larger than 1 MB"),
        (b"[" * 900_000, "too deeply nested"),
    ],
    ids=range(5),
)
def test_errors_name_the_cause(tmp_path, content, message):
    (tmp_path / "settings.json").write_bytes(content)
    with pytest.raises(ConfigFileError, match=message):
        read_json_object(str(tmp_path / "settings.json"))


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            create_hook_settings(timeout=10, onFailure="block")
            | {"unknown": 1, "autoMode": {"new": {}}},
            "",
        ),
        ({"autoMode": {"soft_deny": ["a", {}]}}, "autoMode.soft_deny[1] must be text"),
        (
            create_hook_settings(onFailure="x"),
            "hooks.PreToolUse[0].hooks[0].onFailure must be one of block, continue",
        ),
        (
            create_hook_settings(timeout="9"),
            "hooks.PreToolUse[0].hooks[0].timeout must be a number",
        ),
        ({"hooks": []}, "hooks must be an object"),
        ({"hooks": {"Stop": {}}}, "hooks.Stop must be a list"),
        ({"hooks": {"Stop": [{"hooks": [{}]}]}}, "hooks.Stop[0].hooks[0] has no type"),
        (
            {"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}},
            "hooks.Stop[0].hooks[0] has no command",
        ),
        (create_hook_settings(timeout=0), "hooks.PreToolUse[0].hooks[0].timeout must be above 0"),
        (
            create_hook_settings(**{"async": 1}),
            "hooks.PreToolUse[0].hooks[0].async must be true or false",
        ),
        ({"permissions": []}, "permissions must be an object"),
        ({"model": None}, "model must be text"),
        ({"enabledMcpjsonServers": "a"}, "enabledMcpjsonServers must be a list"),
        ({"disable_all_hooks": "an unknown key"}, ""),
        ({"model": "\ud800", "\ud800": 1, "env": {"\ud800": 1}}, ""),
    ],
)
def test_a_schema_error_names_the_key_and_the_expected_type(document, expected):
    assert find_schema_error(document) == expected


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"disableAllHooks": True}, True),
        ({"disableAllHooks": False}, False),
        ({"allowManagedHooksOnly": True}, True),
        ({"enabledPlugins": {"callfence@any": False}}, True),
        ({"enabledPlugins": {"callfence@any": True, "other@any": False}}, False),
        ({"env": {"CLAUDE_CODE_SHELL_PREFIX": "false"}}, True),
        ({"env": {"CLAUDE_CODE_SAFE_MODE": 1}}, True),
        ({"env": {"CLAUDE_CODE_SHELL_PREFIX": "", "CLAUDE_CODE_SIMPLE": "0"}}, False),
    ],
)
def test_which_settings_disable_the_hook(document, expected):
    assert bool(settings.list_disabling_settings(document)) == expected
