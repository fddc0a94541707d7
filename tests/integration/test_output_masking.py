"""Post-tool events: known values, the response's shape, notices, the log and failures."""

import json
from pathlib import Path

import pytest

from callfence import output_masking
from support.secrets import (
    API_TOKEN,
    DATABASE_PASSWORD,
    ENV_FILE,
    GITHUB_TOKEN,
    KEY_LINES,
    PRIVATE_KEY,
    create_result_payload,
    generate_key,
    send_event,
)

OTHER_KEY = generate_key("other")


@pytest.fixture(autouse=True)
def write_env_file(workspace):
    workspace.write_files({".env": ENV_FILE})


def mask_stdout(workspace, stdout, env=frozendict(), **fields):
    response = send_event(workspace, create_result_payload(workspace, stdout, **fields), env)
    return response.get("updatedToolOutput", {"stdout": stdout})["stdout"]


def read_log(workspace):
    return Path(workspace.app_paths.state_dir, "audit.jsonl").read_text()


def test_output_without_a_secret_gets_no_response(workspace):
    payload = create_result_payload(workspace, "true 3000 localhost postgres changeme shop")
    assert send_event(workspace, payload) == {}


def test_env_file_is_masked_and_its_settings_stay(workspace):
    expected = ENV_FILE.replace(API_TOKEN, "[redacted: API_TOKEN]")
    expected = expected.replace(DATABASE_PASSWORD, "[redacted: password in DATABASE_URL]")
    assert mask_stdout(workspace, ENV_FILE) == expected


@pytest.mark.parametrize(
    "create_output",
    [
        lambda text: {"type": "text", "file": {"content": text, "numLines": 1, "more": None}},
        lambda text: [{"type": "text", "text": text}, {"type": "text", "text": "other"}],
    ],
)
def test_shape_of_the_response_is_kept(workspace, create_output):
    payload = create_result_payload(workspace, create_output(API_TOKEN), {}, "mcp__shop__get")
    response = send_event(workspace, payload)
    assert response["updatedToolOutput"] == create_output("[redacted: API_TOKEN]")
    assert "never copy a placeholder" in response["additionalContext"]


@pytest.mark.parametrize(
    ("path", "template", "name"),
    [
        ("services/billing/api/.env.local", "\ufeffexport PEPPER='{}'\r\n", "PEPPER"),
        ("config/master.key", "{}\n", "master.key"),
        (".claude/settings.local.json", '{{"env": {{"SHOP_TOKEN": "{}"}}}}', "SHOP_TOKEN"),
        ("~/.aws/credentials", "[default]\naws_secret_access_key = {}\n", "aws_secret_access_key"),
        ("~/.netrc", "machine a.test\nlogin me\npassword {}\n", "password"),
        ("~/.config/unheard-of/settings.toml", 'api_key = "{}"\n', "api_key"),
        ("~/.kaggle/kaggle.json", '{{"username":"me","key":"{}"}}', "key"),
        ("~/.cache/huggingface/token", "{}", "token"),
    ],
)
def test_value_is_known_from_its_file(workspace, path, template, name):
    assert mask_stdout(workspace, f"got {OTHER_KEY}") == f"got {OTHER_KEY}"
    workspace.write_files({path: template.format(OTHER_KEY)})
    assert mask_stdout(workspace, f"got {OTHER_KEY}") == f"got [redacted: {name}]"


def test_rewritten_file_is_read_again(workspace):
    assert mask_stdout(workspace, API_TOKEN) != API_TOKEN
    workspace.write_files({".env": ENV_FILE.replace(API_TOKEN, OTHER_KEY)})  # the same size
    assert mask_stdout(workspace, OTHER_KEY) == "[redacted: API_TOKEN]"


def test_line_of_a_private_key_is_known(workspace):
    workspace.write_files({"~/.ssh/id_ed25519": PRIVATE_KEY})
    assert mask_stdout(workspace, KEY_LINES[1]) == "[redacted: private key]"


def test_value_is_known_from_the_environment_of_that_call_only(workspace):
    assert mask_stdout(workspace, OTHER_KEY, {"SHOP_KEY": OTHER_KEY}) == "[redacted: SHOP_KEY]"
    assert mask_stdout(workspace, OTHER_KEY, {"BUILD_SHA": OTHER_KEY}) == OTHER_KEY


def test_identifiers_examples_and_translations_are_not_known(workspace):
    workspace.write_files(
        {
            ".env.local": f"COMMIT_SHA={OTHER_KEY}\n",
            ".env.example": f"API_TOKEN={OTHER_KEY}\n",
            "locales/auth.json": '{"forgotPassword": "Did you forget the magic word?"}',
        }
    )
    text = f"{OTHER_KEY} Did you forget the magic word?"
    assert mask_stdout(workspace, text) == text


def test_log_names_the_secret_and_omits_its_value(workspace):
    mask_stdout(workspace, ENV_FILE, call=f"./run {API_TOKEN}")
    record = json.loads(read_log(workspace))
    assert (record["event"], record["command"]) == ("mask", "./run [redacted]")
    assert record["secrets"] == ["API_TOKEN (.env)", "password in DATABASE_URL (.env)"]


def test_failed_command_tells_the_user_what_to_rotate(workspace):
    error = f"Exit code 1\n{API_TOKEN} {GITHUB_TOKEN}"
    payload = workspace.create_payload("./run", hook_event_name="PostToolUseFailure", error=error)
    response = send_event(workspace, payload)
    assert "rotate API_TOKEN (.env), GitHub token." in response["systemMessage"]
    assert "updatedToolOutput" not in response
    assert json.loads(read_log(workspace))["event"] == "leak"
    assert API_TOKEN not in json.dumps(response) + read_log(workspace)


def test_masking_applies_when_the_log_is_unwritable(workspace):
    Path(workspace.app_paths.state_dir, "audit.jsonl").mkdir(parents=True)
    response = send_event(workspace, create_result_payload(workspace, API_TOKEN))
    assert response["updatedToolOutput"]["stdout"] == "[redacted: API_TOKEN]"
    assert "could not write its log" in response["systemMessage"]


def test_internal_error_withholds_the_output(workspace, monkeypatch):
    monkeypatch.setattr(output_masking, "find_masks", lambda *_: 1 / 0)
    output = {"type": "text", "file": {"content": API_TOKEN, "numLines": 1}}
    response = send_event(workspace, create_result_payload(workspace, output))
    expected_file = {"content": "[withheld by callfence]", "numLines": 1}
    assert response["updatedToolOutput"] == {"type": "text", "file": expected_file}
    assert "ZeroDivisionError" in response["systemMessage"]


def test_output_over_the_limit_is_withheld(workspace, monkeypatch):
    monkeypatch.setattr(output_masking, "MAX_OUTPUT_LENGTH", 10)
    assert mask_stdout(workspace, API_TOKEN) == "[withheld by callfence]"


def test_only_the_user_can_turn_masking_off(workspace):
    workspace.write_files({".claude/callfence.toml": "masking = false\n"})
    assert mask_stdout(workspace, API_TOKEN) == "[redacted: API_TOKEN]"
    assert workspace.get_verdict("echo 'masking = false' > ~/.claude/callfence.toml") != "pass"
    workspace.write_files({"~/.claude/callfence.toml": "masking = false\n"})
    assert mask_stdout(workspace, API_TOKEN) == API_TOKEN
    workspace.write_files({"~/managed/callfence.toml": "masking = true\n"})
    assert mask_stdout(workspace, API_TOKEN) == "[redacted: API_TOKEN]"
