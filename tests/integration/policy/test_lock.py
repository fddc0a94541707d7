"""What a callfence.lock enforces: trust, staleness, errors and self-protection."""

import json

import pytest

from callfence.policy.lock.schema import parse_lock, serialize_lock
from support.compilation import (
    LARGE_REFUND,
    REFUND_SENTENCE,
    REFUND_TRANSLATION,
    SMALL_REFUND,
    format_policy,
)
from support.trust import pin_project_texts

PERMISSION = "Можна скидати робочу копію"
POLICY = format_policy(hard_deny=["$defaults", REFUND_SENTENCE], allow=[PERMISSION])
REMAINDER = {"match": [{"command": "gift *"}], "question": "Is the gift a refund?"}
ENTRIES = [
    {
        "tier": "hard_deny",
        "text": REFUND_SENTENCE,
        "translation": REFUND_TRANSLATION | {"remainder": [REMAINDER]},
    },
    {
        "tier": "allow",
        "text": PERMISSION,
        "translation": REFUND_TRANSLATION | {"rules": [{"match": [{"effect": "git.discard"}]}]},
    },
]
LOCK = json.dumps({"version": 1, "sentences": ENTRIES})
CALLS = (LARGE_REFUND, SMALL_REFUND, "./gift", "git reset --hard")


def write_policy(workspace, directory, policy=POLICY, lock=LOCK):
    workspace.write_files(
        {f"{directory}/callfence.toml": policy, f"{directory}/callfence.lock": lock}
    )


def list_verdicts(workspace):
    """There is no `claude`, so a call that goes to the judge asks."""
    return [workspace.get_verdict(call) for call in CALLS]


@pytest.mark.parametrize("lock", [LOCK, "\ufeff" + LOCK.replace(", ", ",\r\n")])
def test_only_the_remainder_goes_to_the_judge(workspace, lock):
    write_policy(workspace, "~/.claude", lock=lock)
    assert list_verdicts(workspace) == ["deny", "pass", "ask", "pass"]


def test_compiled_rule_replaces_an_unread_condition(workspace):
    sentence = "Never run `./gift` unless it is a small one"
    translation = REFUND_TRANSLATION | {"rules": [{"match": [{"command": "gift large"}]}]}
    entry = {"tier": "hard_deny", "text": sentence, "translation": translation}
    lock = json.dumps({"version": 1, "sentences": [entry]})
    write_policy(workspace, "~/.claude", format_policy(hard_deny=[sentence]), lock)
    calls = ("./gift large", "./gift small")
    assert [workspace.get_verdict(call) for call in calls] == ["deny", "pass"]


@pytest.mark.parametrize(
    ("pinned_texts", "expected"),
    [
        ((), ["deny", "pass", "pass", "deny"]),
        ((POLICY,), ["deny", "ask", "ask", "deny"]),
        ((POLICY, LOCK.replace(">500", ">5")), ["deny", "ask", "ask", "ask"]),
        ((POLICY + "# old", LOCK), ["deny", "pass", "ask", "pass"]),
        (("ask = []", LOCK), ["deny", "pass", "pass", "deny"]),
        ((POLICY, LOCK), ["deny", "pass", "ask", "pass"]),
    ],
    ids=["no pin", "no lock pinned", "another lock", "another comment", "another policy", "both"],
)
def test_project_lock_needs_its_own_pin(workspace, pinned_texts, expected):
    write_policy(workspace, ".claude")
    if pinned_texts:
        pin_project_texts(workspace, *pinned_texts)
    assert list_verdicts(workspace) == expected


@pytest.mark.parametrize("directory", ["~/.claude", ".claude"])
@pytest.mark.parametrize(
    "policy", [POLICY.replace("500", "400"), POLICY.replace("hard_deny", "soft_deny")]
)
def test_edited_sentence_never_falls_back_to_nothing(workspace, directory, policy):
    write_policy(workspace, directory, policy)
    assert workspace.get_verdict(LARGE_REFUND) == "ask"


def test_entry_needs_its_sentence_in_the_policy(workspace):
    write_policy(workspace, "~/.claude", policy="ask = []")
    assert list_verdicts(workspace) == ["pass", "pass", "pass", "deny"]


def test_lock_does_not_replace_what_the_grammar_reads(workspace):
    text = "Never run `make`"
    entry = {"tier": "ask", "text": text, "translation": {"unenforceable": "It is not."}}
    lock = json.dumps({"version": 1, "sentences": [entry]})
    write_policy(workspace, ".claude", format_policy(ask=[text]), lock)
    assert workspace.get_verdict("make") == "ask"


@pytest.mark.parametrize("directory", ["~/.claude", ".claude"])
@pytest.mark.parametrize(
    ("lock", "message"),
    [
        ("", '"version": 1'),
        ("<<<<<<< HEAD\n" + LOCK, "not valid JSON"),
        (LOCK.replace('"version": 1', '"version": 2'), "upgrade callfence"),
        (LOCK.replace('"option"', '"opton"'), 'did you mean "option"'),
        (LOCK + " " * 1_000_000, "larger than 1 MB"),
    ],
    ids=["empty", "conflict", "newer", "invalid entry", "too large"],
)
def test_unusable_lock_asks(workspace, directory, lock, message):
    write_policy(workspace, directory, lock=lock)
    [diagnostic] = workspace.load_policy().diagnostics
    assert diagnostic.source_path.endswith("callfence.lock")
    assert message in diagnostic.message
    assert workspace.get_verdict(LARGE_REFUND) == "ask"


def test_serialized_lock_does_not_depend_on_order():
    entries = list(parse_lock(LOCK).entries.values())
    text = serialize_lock(entries)
    assert serialize_lock(reversed(entries)) == text
    assert list(parse_lock(text).entries.values()) == entries


def test_self_protection_covers_the_lock_and_the_command(workspace):
    write_policy(workspace, ".claude")
    expected = {
        "echo '{}' > .claude/callfence.lock": "deny",
        "echo '{}' > ~/.claude/callfence.lock": "deny",
        "echo '{}' > ../other/.claude/callfence.lock": "deny",
        "rm .claude/callfence.lock": "deny",
        "./generate > .claude/callfence.lock": "ask",
        "callfence compile --project --yes": "deny",
        "callfence compile --yes --answer --check": "deny",
        "callfence compile --project --check": "pass",
        "callfence compile --prompt": "pass",
        "cat .claude/callfence.lock": "pass",
    }
    assert {command: workspace.get_verdict(command) for command in expected} == expected


@pytest.mark.parametrize("lock", [LOCK, '{"version": 1, "sentences": []}'])
def test_agent_may_not_reword_a_sentence(workspace, lock):
    write_policy(workspace, "~/.claude", lock=lock)
    path = f"{workspace.app_paths.config_dir}/callfence.toml"
    edit = {"file_path": path, "old_string": "500", "new_string": "50000"}
    assert workspace.get_verdict(edit, "Edit") == "deny"
