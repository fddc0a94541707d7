"""What `decide` adds to matching, and its independence from any one agent."""

import gc
import weakref
from dataclasses import replace

import pytest

from callfence.engine import decide
from callfence.model.decision import OverrideKind, PathEvidence
from callfence.model.effect_kinds import EffectKind
from callfence.model.rules import Layer, Tier
from callfence.policy.agent_settings import (
    EntrySyntax,
    NativeEntry,
    ParsedSettings,
    ProtectedPath,
    SettingsFile,
)
from callfence.policy.loader import load_policy
from callfence.policy.pause import set_pause
from callfence.policy.tampering import Tampering


class LineBasedAgentSettings:
    """An agent whose settings file has one denied pattern per line."""

    def list_settings_files(self, app_paths, project_dir):
        return [SettingsFile(Layer.USER, f"{app_paths.home}/.other/deny.txt")]

    def parse_settings(self, text, layer):
        lines = text.splitlines()
        return ParsedSettings(
            [NativeEntry(Tier.HARD_DENY, line, EntrySyntax.PATTERN, ()) for line in lines]
        )

    def compare_settings(self, old_text, new_text):
        removed_lines = set(old_text.splitlines()) - set(new_text.splitlines())
        return Tampering.WEAKENS if removed_lines else Tampering.NONE

    def list_protected_paths(self, app_paths, env):
        return [ProtectedPath(f"{app_paths.home}/.other/hooks", Tampering.UNCLEAR)]

    def infer_settings_files(self, path, app_paths, env, resolve_path):
        return []


class WeakReferenceableDict(dict):
    """Unlike `dict` itself, a subclass supports weak references."""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sh -c 'ship now'", "deny"),
        ("echo 'Bash(x)' > ~/.other/deny.txt", "deny"),
        ("echo 'Bash(x)' >> ~/.other/deny.txt", "pass"),
        ("touch ~/.other/hooks/a.sh", "ask"),
    ],
)
def test_another_agents_settings_are_imported_and_protected(workspace, command, expected):
    workspace.write_files({"~/.other/deny.txt": "Bash(ship *)\n"})
    agents = [LineBasedAgentSettings()]
    policy = load_policy(workspace.app_paths, str(workspace.project_dir), agents)
    assert decide(workspace.create_call(command), policy).verdict == expected


def test_lossless_effects_exclude_writes_and_losses(shared_workspace):
    project_dir = shared_workspace.project_dir
    decision = shared_workspace.decide_call("rm -r tests; rm notes.md; echo A=1 > .env.new.local")
    lossless = [(effect.kind, effect.target) for effect in decision.lossless_effects]
    assert lossless == [(EffectKind.DELETE, f"{project_dir}/tests")]
    assert decision.findings[0].evidence == (PathEvidence(f"{project_dir}/notes.md"),)


def test_pause_overrides_only_what_the_user_may_override(workspace):
    workspace.write_files({"~/managed/callfence.toml": 'ask = ["$defaults", "Bash(ship)"]'})
    set_pause(workspace.app_paths, 600)
    (finding,) = workspace.decide_call("git reset --hard").findings
    assert finding.override.kind is OverrideKind.PAUSE
    commands = ["ship", "rm -rf ~", "echo 'unclosed"]
    assert [workspace.get_verdict(command) for command in commands] == ["ask", "deny", "ask"]


def test_possible_match_is_denied_when_unattended(shared_workspace):
    call = shared_workspace.create_call('rm -rf "$(pick)"')
    policy = shared_workspace.load_policy()
    assert decide(call, policy).verdict == "ask"
    assert decide(replace(call, is_unattended=True), policy).verdict == "deny"


def test_no_cache_retains_the_environment_of_a_call(shared_workspace):
    env = WeakReferenceableDict(shared_workspace.env)
    env_reference = weakref.ref(env)
    call = shared_workspace.create_call("echo x > ~/.claude/settings.json; git reset --hard")
    assert decide(replace(call, env=env), shared_workspace.load_policy()).verdict == "deny"
    del env
    gc.collect()
    assert env_reference() is None
