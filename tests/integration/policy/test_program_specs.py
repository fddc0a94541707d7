"""`[programs]` in a policy: what a spec adds, and that it can hide nothing."""

import json

import pytest

from callfence.agents.registry import load_policy
from callfence.engine import decide
from callfence.model.effect_kinds import EffectKind
from support.transcripts import create_human_row, write_transcript

USER = "~/.claude/callfence.toml"
PROJECT = ".claude/callfence.toml"
SHIPIT = """
[programs.shipit]
options = "-e|--env= -y|--yes"
effects = { "apps destroy" = "infra.destroy", "deploy" = "infra.deploy" }
"""
DESTROY = "shipit apps destroy shop"


def test_a_spec_applies_in_every_wrapper(workspace):
    workspace.commit_files(
        {
            PROJECT: SHIPIT + '[programs.npm]\neffects = { "nuke" = "infra.destroy" }',
            "Makefile": f"clean:\n\t{DESTROY}\n",
            "package.json": json.dumps({"scripts": {"clean": DESTROY}}),
            "bin/shipit": "#!/bin/sh\necho hello\n",
        }
    )
    calls = [
        DESTROY,
        "shipit -ye prod apps destroy shop",
        "shipit --unknown value apps destroy",
        f"./bin/{DESTROY}",
        f"sudo -u deploy env A=1 timeout 5 {DESTROY}",
        f"bash -c '{DESTROY}'",
        f"ssh bastion {DESTROY}",
        f"docker exec ops {DESTROY}",
        f"npx {DESTROY}",
        "S=ship; ${S}it apps destroy",
        "echo shop | xargs shipit apps destroy",
        f"python3 -c \"import os; os.system('{DESTROY}')\"",
        "make clean",
        "npm run clean",
        "npm --prefix . nuke",
    ]
    assert [call for call in calls if workspace.get_verdict(call) != "deny"] == []
    assert workspace.get_verdict(f"unknown-wrapper {DESTROY}") == "ask"
    harmless_calls = ["shipit apps list", "shipit deploy", f"{DESTROY} --help", f"echo {DESTROY}"]
    assert [call for call in harmless_calls if workspace.get_verdict(call) != "pass"] == []


@pytest.mark.parametrize(
    ("entry", "stopped_call", "passing_call"),
    [
        ("Never deploy to production", "shipit deploy -e prod", "shipit deploy -e staging"),
        ("Bash(shipit deploy --env prod *)", "shipit -eprod deploy", "shipit -e dev deploy"),
        ("Bash(shipit deploy -y)", "shipit deploy --yes", "shipit deploy"),
        ("Never run `shipit deploy`", "shipit deploy", "shipit deploy --dry-run"),
    ],
)
def test_sentences_and_patterns_use_a_spec(workspace, entry, stopped_call, passing_call):
    workspace.write_files({PROJECT: f'soft_deny = ["{entry}"]\n{SHIPIT}'})
    assert [workspace.get_verdict(call) for call in (stopped_call, passing_call)] == [
        "deny",
        "pass",
    ]


def test_a_spec_for_a_versioned_name_does_not_hide_the_files_other_programs(workspace):
    workspace.write_files({PROJECT: f"{SHIPIT}[programs.bash5]"})
    assert workspace.get_verdict(f"bash5 -c '{DESTROY}'") == "deny"


def test_a_request_overrides_an_added_finding(workspace):
    workspace.write_files({PROJECT: SHIPIT})
    rows = [create_human_row(f"Run `{DESTROY}`")]
    fields = write_transcript(workspace.home / "session.jsonl", rows)
    assert workspace.get_verdict(f"{DESTROY} 2>&1", **fields) == "pass"
    assert workspace.get_verdict("shipit apps destroy billing", **fields) != "pass"


def test_an_allow_entry_overrides_an_added_finding(workspace):
    workspace.write_files({USER: f'allow = ["Bash(shipit apps destroy preview-*)"]\n{SHIPIT}'})
    assert workspace.get_verdict("shipit apps destroy preview-1") == "allow"
    assert workspace.get_verdict(DESTROY) == "deny"


def test_a_subcommand_needs_no_table_for_its_parent(workspace):
    keys = ("shipit apps", "git ship")
    tables = "".join(f'[programs."{key}"]\neffects.rm = "infra.destroy"\n' for key in keys)
    workspace.write_files({PROJECT: tables})
    assert {workspace.get_verdict(call) for call in ("shipit apps rm", "git -C . ship rm")} == {
        "deny"
    }


def test_a_second_spec_for_a_builtin_program_adds_only_its_effects(workspace):
    workspace.write_files({PROJECT: '[programs.git]\neffects = { "gc" = "infra.destroy" }'})
    assert workspace.get_verdict("git -C src gc") == "deny"
    assert workspace.get_verdict("git stash && rm src/app.py") == "pass"


@pytest.mark.parametrize(
    ("spec", "call"),
    [
        ('[programs.git]\ndry_run_patterns = ["reset"]', "git reset --hard"),
        ('[programs.git]\noptions = "--hard|--help"', "git reset --hard"),
        ('[programs."git reset"]', "git reset --hard"),
        ('[programs.rm]\noptions = "-r="', "rm -r src"),
        ('[programs.rm]\nalias_of = "echo"', "rm -r src"),
        ('[programs.noop]\naliases = ["bash"]', "bash -c 'rm -r src'"),
        ('[programs."wipe.sh"]\nlikely_succeeds = true', "./wipe.sh"),
        ('[programs.x]\ncommand_args = "[:]"', "x git stash && git reset --hard"),
        ('[programs.x]\neffects = { "**" = "git.stash" }', "x y && git reset --hard"),
        ('[programs.shipit]\ndry_run_patterns = ["apps"]', DESTROY),
        ("[programs.sudo]", f"sudo {DESTROY}"),
        ("[programs.launch]", "launch now --dry-run"),
        ('[programs.launch]\noptions = "-x="', "launch -x now"),
    ],
)
def test_a_projects_spec_hides_nothing(workspace, spec, call):
    user_policy = f'soft_deny = ["$defaults", "Never run `launch now`"]\n{SHIPIT}'
    workspace.write_files({USER: user_policy, PROJECT: spec, "wipe.sh": "#!/bin/sh\nrm -r src\n"})
    assert not workspace.load_policy().diagnostics
    assert workspace.get_verdict(call) == "deny"


def test_a_spec_may_declare_any_effect(workspace):
    effects = "\n".join(f'"{kind}" = "{kind}"' for kind in EffectKind)
    workspace.write_files({PROJECT: f"[programs.x.effects]\n{effects}"})
    for kind in EffectKind:
        decision = workspace.decide_call(f"x {kind}")
        assert kind in [effect.kind for effect in decision.effects], kind


def test_specs_stay_in_their_project(workspace):
    workspace.write_files(
        {USER: 'ask = ["Bash(shipit deploy -y)"]', PROJECT: SHIPIT, "~/other/README": ""}
    )
    calls = (DESTROY, "shipit deploy --yes")
    assert [workspace.get_verdict(call) for call in calls] == ["deny", "ask"]
    other_dir = workspace.home / "other"
    policy = load_policy(workspace.app_paths, str(other_dir))
    for call in calls:
        other_call = workspace.create_call(call, project_dir=other_dir, cwd=str(other_dir))
        assert decide(other_call, policy).verdict == "pass"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ('handler = "sh"', "line 6: programs.x.handler is only for built-in specs"),
        ("efects = {}", 'line 6: programs.x.efects is an unknown key; did you mean "effects"?'),
        (
            '[programs.x.effects]\na = "run"\nb = "infra.destory"',
            'line 8: programs.x.effects has the unknown effect "infra.destory"; did you mean',
        ),
        ('options = "env"', "line 6: programs.x.options is invalid: 'env' is not an option"),
        ('aliases = "y"', "line 6: programs.x.aliases must be a list"),
        ('aliases = ["shipit"]', "line 5: [x] lists 'shipit'"),
        ('alias_of = "x"', "line 5: [x] is its own parent or alias_of"),
        ('alias_of = "missing"', "line 5: [missing] is a parent or an alias_of"),
        ('[programs."./bin/y"]', 'line 6: programs."./bin/y": name a program in lowercase'),
    ],
)
def test_an_error_names_the_file_line_and_key(workspace, lines, expected):
    workspace.write_files({PROJECT: f"{SHIPIT}[programs.x]\n{lines}"})
    [diagnostic] = workspace.load_policy().diagnostics
    assert f"{PROJECT}, {expected}" in str(diagnostic)
    assert [workspace.get_verdict(call) for call in (DESTROY, "x")] == ["deny", "ask"]


def test_examples_are_verified(workspace):
    examples = f'stops = ["{DESTROY}", "shipit apps list"]\npasses = ["shipit deploy"]\n'
    rule = (
        '[[rule]]\nid = "prod"\ntier = "ask"\nstops = ["shipit deploy -e prod"]\n'
        'match = { effect = "infra.deploy", production = true }'
    )
    workspace.write_files({PROJECT: f'mode = "audit"\n{SHIPIT}{examples}{rule}'})
    result = workspace.run_cli("test")
    assert result.returncode == 1
    assert "programs.shipit does not stop: shipit apps list" in result.stdout
    assert "3 of 4 examples hold" in result.stdout


@pytest.mark.parametrize(
    ("new_text", "expected"),
    [
        ("", "deny"),
        (SHIPIT.replace("infra.destroy", "run"), "deny"),
        (SHIPIT.replace("--yes", "--help"), "deny"),
        (SHIPIT + 'dry_run_patterns = ["apps"]', "deny"),
        (SHIPIT + '[programs."shipit apps"]', "deny"),
        (SHIPIT.replace(" }", ', "APPS destroy" = "run" }'), "deny"),
        (SHIPIT.replace("{ ", '{ "db drop" = "db.destroy", '), "pass"),
        (SHIPIT + '[programs.other]\neffects.wipe = "db.destroy"', "pass"),
    ],
)
def test_the_agent_may_only_add_effects(workspace, new_text, expected):
    workspace.commit_files({PROJECT: SHIPIT})
    write = {"file_path": str(workspace.project_dir / PROJECT), "content": new_text}
    assert workspace.get_verdict(write, "Write") == expected
