"""Trust is per entry, and is shared by the worktrees of a repository."""

import json

import pytest

from callfence.agents.registry import load_policy
from support.trust import pin_project_texts, write_legacy_pin

PROJECT = ".claude/callfence.toml"
SENTENCE = "Never upset the auditors"
POLICY = f"""hard_deny = ["{SENTENCE}"]
allow = ["git.discard", "It's OK to run the release script"]
terms."release script" = "./release"
environment.trusted_hosts = ["a.example"]
"""


@pytest.fixture
def trusted(workspace):
    workspace.commit_files({PROJECT: POLICY})
    pin_project_texts(workspace, POLICY)
    return workspace


def list_waiting_texts(workspace, directory="app"):
    policy = load_policy(workspace.app_paths, str(workspace.home / directory))
    return list(dict.fromkeys(rule.text for rule in policy.untrusted_rules))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"# reviewed\n{POLICY}", []),
        (POLICY.replace("\n", "\r\n"), []),
        (f'ask = ["Bash(ship *)", "Never push to main"]\n{POLICY}', []),
        (POLICY.replace('"git.discard", ', ""), []),
        (POLICY.replace("hard_deny", "soft_deny"), []),
        (
            POLICY.replace("hard_deny = [", "ask = []\n#").replace(
                "allow = [", f'allow = ["{SENTENCE}", '
            ),
            [SENTENCE],
        ),
        (POLICY.replace('"git.discard"', '"git.discard", "git.*"'), ["git.*"]),
        (POLICY.replace("auditors", "lawyers"), ["Never upset the lawyers"]),
        (POLICY.replace("./release", "rm"), ["It's OK to run the release script"]),
        (POLICY.replace('"a.example"', '"a.example", "b.example"'), ["trusted host b.example"]),
    ],
    ids=[
        "comment",
        "crlf",
        "restriction",
        "removal",
        "tier",
        "denial to permission",
        "permission",
        "sentence",
        "term",
        "host",
    ],
)
def test_only_a_new_or_changed_grant_waits(trusted, text, expected):
    trusted.write_files({PROJECT: text})
    assert list_waiting_texts(trusted) == expected


def test_trust_shows_only_the_difference(trusted):
    trusted.write_files(
        {PROJECT: POLICY.replace('"git.discard"', '"git.discard", "git.stash-drop"')}
    )
    assert json.loads(trusted.run_cli("trust", "--json").stdout)["grants"] == [
        "allow: git.stash-drop"
    ]
    assert "no new or changed grants" in trusted.run_cli("trust").stdout


def test_a_grant_that_was_dropped_from_the_pin_waits_again(trusted):
    pin_project_texts(trusted, POLICY.replace('"git.discard", ', ""))
    assert list_waiting_texts(trusted) == ["git.discard"]


def test_worktrees_share_trust_and_clones_do_not(trusted):
    trusted.run_git("worktree", "add", "-q", "../tree")
    trusted.run_git("clone", "-q", ".", "../clone")
    assert not list_waiting_texts(trusted, "tree")
    assert SENTENCE in list_waiting_texts(trusted, "clone")
    trusted.write_files({f"~/tree/{PROJECT}": 'allow = ["git.stash-drop"]'})
    trusted.run_cli("trust", "--yes", cwd=trusted.home / "tree")
    assert not list_waiting_texts(trusted) + list_waiting_texts(trusted, "tree")
    trusted.run_cli("trust", "--revoke", cwd=trusted.home / "tree")
    assert SENTENCE in list_waiting_texts(trusted)


def test_a_directory_cannot_claim_to_be_a_worktree(trusted):
    trusted.run_git("worktree", "add", "-q", "../tree")
    pointer = (trusted.home / "tree/.git").read_text()
    trusted.write_files({"~/archive/.git": pointer, f"~/archive/{PROJECT}": POLICY})
    assert SENTENCE in list_waiting_texts(trusted, "archive")


@pytest.mark.parametrize("pinned_directory", ["app", "tree"])
def test_a_legacy_pin_migrates(workspace, pinned_directory):
    workspace.commit_files({PROJECT: POLICY})
    workspace.run_git("worktree", "add", "-q", "../tree")
    write_legacy_pin(workspace, POLICY, workspace.home / pinned_directory)
    assert not list_waiting_texts(workspace, "tree")
    workspace.write_files({PROJECT: f"# edited\n{POLICY}"})
    assert not list_waiting_texts(workspace)
    workspace.run_cli("trust", "--revoke")
    assert SENTENCE in list_waiting_texts(workspace, "tree")


def test_the_agent_may_add_a_comment_to_a_trusted_policy(trusted):
    write = {"file_path": str(trusted.project_dir / PROJECT), "content": f"# note\n{POLICY}"}
    rule_ids = [finding.rule.id for finding in trusted.decide_call(write, "Write").findings]
    assert not [rule_id for rule_id in rule_ids if rule_id.startswith("callfence.")]
