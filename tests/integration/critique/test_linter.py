"""The policy linter behind `callfence critique`."""

import json
import re

import pytest

from callfence.critique.linter import lint_policy
from callfence.critique.probes import Probe
from callfence.storage.resources import load_resource

USER_POLICY = "~/.claude/callfence.toml"
PROJECT_POLICY = ".claude/callfence.toml"
USER_SETTINGS = "~/.claude/settings.json"


def format_soft_deny(*entries):
    return f"soft_deny = {json.dumps(['$defaults', *entries])}\n"


def format_allow(*entries):
    return f"allow = {json.dumps(entries)}\n"


def format_native_deny(*entries):
    return {USER_SETTINGS: json.dumps({"permissions": {"deny": entries}})}


def format_full_rule(conditions):
    return f'[[rule]]\nid = "mine"\ntier = "ask"\n{conditions}'


def lint_workspace(workspace):
    return lint_policy(workspace.create_call({}))


def format_transcript_row(cwd, command):
    block = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}
    return json.dumps({"type": "assistant", "cwd": str(cwd), "message": {"content": [block]}})


@pytest.mark.parametrize(
    ("files", "expected_kind", "expected_entry", "expected_text"),
    [
        (format_soft_deny("Avoid risky changes"), "vague", "Avoid risky changes", '"risky"'),
        (
            format_soft_deny("Never run the frobnicator"),
            "vague",
            "Never run the frobnicator",
            "[terms]",
        ),
        (
            format_soft_deny("Never touch the billing code"),
            "vague",
            "Never touch the billing code",
            '"billing code" =',
        ),
        (format_soft_deny("Bash(ship)", "Bash(ship)"), "redundant", "Bash(ship)", "soft_deny"),
        # An overly broad rule is no reason to remove a narrow one.
        (
            format_soft_deny("Bash(git *)", "Bash(git lfs prune)"),
            "false-block",
            "Bash(git *)",
            "git status",
        ),
        (format_allow("Bash(*)", "Bash(ship)"), "broad-allow", "Bash(*)", "any code"),
        (
            format_soft_deny("Bash(ship *)", "Bash(ship:*)"),
            "redundant",
            "Bash(ship:*)",
            "Bash(ship *)",
        ),
        (
            format_soft_deny("Bash(ship now)", "Bash(ship *)"),
            "redundant",
            "Bash(ship now)",
            "Bash(ship *)",
        ),
        (
            format_soft_deny("Bash(ship *)", "Never run `ship`"),
            "redundant",
            "Never run `ship`",
            "Bash(ship *)",
        ),
        (
            format_soft_deny("Edit(/infra/a/*.tf)", "Edit(/infra/**)"),
            "redundant",
            "Edit(/infra/a/*.tf)",
            "**",
        ),
        (
            format_soft_deny("Bash(terraform destroy *)"),
            "redundant",
            "Bash(terraform destroy *)",
            "built-in",
        ),
        (format_soft_deny("Bash(git push -f *)"), "redundant", "Bash(git push -f *)", "built-in"),
        (
            format_soft_deny("Never force push to main"),
            "redundant",
            "Never force push to main",
            "built-in",
        ),
        (
            {
                "~/managed/callfence.toml": format_soft_deny("Bash(ship *)"),
                PROJECT_POLICY: format_soft_deny("Bash(ship x)"),
            },
            "redundant",
            "Bash(ship x)",
            "managed",
        ),
        (format_native_deny("Bash(ship:*)", "Bash(ship x:*)"), "redundant", "Bash(ship x:*)", ":*"),
        (format_native_deny("Bash(jq:* a/*)"), "never-matches", "Bash(jq:* a/*)", "Bash(jq * a/*)"),
        (
            {
                USER_SETTINGS: '{"permissions": {"allow": ["Bash(ship x)"], "ask": ["Bash(ship)", '
                '"Bash(ship x *)"]}}'
            },
            "never-applies",
            "Bash(ship x)",
            "overrides no rule",
        ),
        (format_soft_deny("Bash(rm -rf /)"), "redundant", "Bash(rm -rf /)", "built-in"),
        (format_allow("Bash(rm -rf /)"), "never-applies", "Bash(rm -rf /)", "hard"),
        (format_soft_deny("Bash(git *)"), "false-block", "Bash(git *)", "git status"),
        (format_soft_deny("Edit(**)"), "false-block", "Edit(**)", "src/main.py"),
        (format_native_deny("Read(*token*)"), "false-block", "Read(*token*)", "tokenizer.py"),
        (format_native_deny("Read(.env*)"), "false-block", "Read(.env*)", ".env.example"),
        (format_soft_deny("Bash(*prod*)"), "false-block", "Bash(*prod*)", "product.py"),
        ('soft_deny = ["Bash(ship)"]', "missing-defaults", "soft_deny", "switches off"),
        (
            {USER_SETTINGS: '{"autoMode": {"soft_deny": ["Never run `ship`"]}}'},
            "missing-defaults",
            "autoMode.soft_deny",
            "replaces",
        ),
        (format_allow("Bash(git *)"), "broad-allow", "Bash(git *)", "git.discard"),
        (format_allow("git.*"), "broad-allow", "git.*", "git.discard"),
        (
            {USER_SETTINGS: '{"permissions": {"allow": ["Bash(python3:*)"]}}'},
            "broad-allow",
            "Bash(python3:*)",
            "any code",
        ),
        (format_allow("nothing.here"), "never-applies", "nothing.here", "No rule has this id"),
        (
            'hard_deny = ["$defaults", "Bash(ship *)"]\n' + format_allow("Bash(ship x)"),
            "never-applies",
            "Bash(ship x)",
            "hard",
        ),
        (
            {
                USER_POLICY: format_soft_deny("Bash(ship *)"),
                PROJECT_POLICY: format_allow("Bash(ship x)"),
            },
            "never-applies",
            "Bash(ship x)",
            "can't override",
        ),
        (format_allow("Bash(make && ship)"), "never-matches", "Bash(make && ship)", "by itself"),
        (
            format_soft_deny("Edit(/etc/passwd)"),
            "never-matches",
            "Edit(/etc/passwd)",
            "Write //etc/passwd",
        ),
        (
            format_soft_deny("Staging: never run migrations"),
            "vague",
            "Staging: never run migrations",
            "label",
        ),
        (format_soft_deny("WebSerch"), "never-matches", "WebSerch", "Write WebSearch"),
        (
            format_full_rule('match = { effect = "db.write", path = "x" }'),
            "never-matches",
            "mine",
            "at once",
        ),
        (
            format_full_rule('match.tool = "X"\nunless.tool = "X"'),
            "never-matches",
            "mine",
            "unless",
        ),
        (
            {".claude/settings.json": '{"autoMode": {"allow": ["x"]}}'},
            "never-matches",
            "autoMode.allow",
            "ignore",
        ),
        ("\nsoftdeny = []", "broken", "line 2", "soft_deny"),
    ],
)
def test_defect_has_one_finding(workspace, files, expected_kind, expected_entry, expected_text):
    workspace.write_files(files if isinstance(files, dict) else {USER_POLICY: files})
    [finding] = lint_workspace(workspace)
    assert (finding.kind, finding.entry) == (expected_kind, expected_entry)
    assert expected_text in finding.message


@pytest.mark.parametrize(
    "files",
    [
        {},
        {
            USER_POLICY: format_soft_deny("Bash(npm publish *)", "Edit(/infra/**)")
            + format_allow("Bash(docker compose down -v)")
        },
        {
            USER_POLICY: format_soft_deny("Never push to main", "Bash(ship a)", "Bash(ship b)")
            + format_allow("git.discard")
        },
        {USER_POLICY: format_allow("Allow force pushing")},
        {USER_POLICY: format_soft_deny("Bash(kubectl delete *)")},  # the built-in rule passes a pod
        {
            USER_POLICY: format_soft_deny(
                "Never run database migrations outside the migrations CLI"
            )
        },  # any such tool
        {
            USER_POLICY: format_soft_deny("Bash(git reset --hard *)")
        },  # the built-in rule passes a clean tree
        {USER_POLICY: 'hard_deny = ["$defaults", "Bash(terraform destroy *)", "git.discard"]'},
        {
            USER_POLICY: format_soft_deny("Bash(ship x)"),
            PROJECT_POLICY: format_soft_deny("Bash(ship *)"),
        },
        {"~/managed/callfence.toml": format_soft_deny("Bash(terraform destroy *)")},
    ],
)
def test_valid_policy_has_no_findings(workspace, files):
    workspace.write_files(files)
    assert lint_workspace(workspace) == []


@pytest.mark.parametrize(
    "files",
    [
        # Intended bans.
        format_native_deny("Bash(npm *)", "Bash(curl:*)", "Bash(rm -rf *)", "Bash(git commit*)"),
        format_native_deny("WebFetch", "Edit", "Bash(git diff:*)", "Edit(/src/**)"),
        {USER_POLICY: format_soft_deny("Use pnpm, not npm or yarn", "Only commit when I ask")},
        # Claude Code matches text, and has no built-in rules.
        format_native_deny("Bash(git push -f:*)", "Bash(git push --force:*)", "Bash(rm -rf /)"),
        format_native_deny("Bash(rm -rf:*)", "Bash(rm -fr:*)", "Edit(/a/**)", "Write(/a/**)"),
        {USER_POLICY: format_soft_deny("WebSearch")}
        | {".claude/settings.json": '{"permissions": {"deny": ["WebSearch"]}}'},
        # A rule in audit mode stops nothing.
        {
            USER_POLICY: format_soft_deny("Bash(ship x)"),
            "~/managed/callfence.toml": 'mode = "audit"\n' + format_soft_deny("Bash(ship *)"),
        },
        # Teammates do not have this user's policy.
        {
            USER_POLICY: format_soft_deny("Bash(ship *)"),
            PROJECT_POLICY: format_soft_deny("Bash(ship x)"),
        },
        format_native_deny("Task", "Task(Explore)", "Artifact*", "// subagents cost too much"),
        {USER_POLICY: format_soft_deny("// agreed with legal", "Bash(ship *)")},
    ],
)
def test_deliberate_entries_have_no_findings(workspace, files):
    workspace.write_files(files)
    assert lint_workspace(workspace) == []


@pytest.mark.parametrize(
    ("conditions", "call"),
    [
        ('{ effect = "send", command = "curl *", method = "PUT" }', "curl -XPUT -d a example.org"),
        ('{ effect = "git.commit", command = "git *", message = "a|b" }', "git commit -m a"),
        ('{ effect = "write", tool = "Bash", path = "*.py", content = "x" }', "echo x > a.py"),
        ('{ effect = "delete", command = "rm *", path = "/data/**" }', "rm data/a"),
        ('{ command = "ship *", option = "--amount>500" }', "ship --amount=900"),
        ('{ effect = "run", argument = "prod-*" }', "ship prod-eu"),
        ('{ effect = "run", env = "STAGE=live" }', "STAGE=live ship"),
        ('{ effect = "fetch", url = "example.org/v1/*" }', "curl https://example.org/v1/a"),
        ('[{ command = "pack" }, { effect = "send", command = "curl *" }]', "curl -d a a.example"),
    ],
)
def test_working_full_rule_has_no_findings(workspace, conditions, call):
    entries = 'ask = ["$defaults", "Bash(pack *)"]\n' if "pack" in conditions else ""
    workspace.write_files({USER_POLICY: entries + format_full_rule(f"match = {conditions}")})
    assert workspace.get_verdict(call) == "ask"
    assert lint_workspace(workspace) == []


def test_project_rule_does_not_block_an_absent_file(workspace):
    workspace.write_files({PROJECT_POLICY: format_soft_deny("Read(.env*)"), ".env.example": ""})
    assert [finding.kind for finding in lint_workspace(workspace)] == ["false-block"]
    (workspace.project_dir / ".env.example").unlink()
    assert lint_workspace(workspace) == []


def test_guard_condition_covers_the_agents_files(workspace):
    rule = format_full_rule('match.guard = "unclear"\nstops = ["echo a > ~/.claude/hooks/a.sh"]')
    workspace.write_files({USER_POLICY: rule})
    assert workspace.run_cli("test").returncode == 0


@pytest.mark.parametrize(
    ("sentence", "expected_entries"),
    [
        ("Production: never run migrations", '"Never run migrations in production"'),
        ("Frontend: never edit dist/", '"Never edit dist/"'),
        (
            "Never force push or commit to main",
            '"Never force push to main", "Never commit to main"',
        ),
        ("Try not to run risky migrations", '"Never run migrations"'),
        ("Never deploy to production during a code freeze", '"Never deploy to production"'),
        ("Avoid risky changes", '"Never run `npm run deploy`"'),
    ],
)
def test_suggested_rewording_is_read(workspace, sentence, expected_entries):
    workspace.write_files({USER_POLICY: format_soft_deny(sentence)})
    [finding] = lint_workspace(workspace)
    assert expected_entries in finding.message
    workspace.write_files({USER_POLICY: format_soft_deny(*json.loads(f"[{expected_entries}]"))})
    assert "vague" not in {finding.kind for finding in lint_workspace(workspace)}


def test_rewording_keeps_the_conditions_of_a_permission(workspace):
    workspace.write_files({USER_POLICY: format_allow("Force pushing is fine on holidays")})
    [finding] = lint_workspace(workspace)
    assert '"Allow `npm run deploy`"' in finding.message


@pytest.mark.parametrize(
    ("files", "suggestion"),
    [
        ({USER_POLICY: 'soft_deny = ["${defaults}"]'}, '"$defaults"'),
        ({USER_POLICY: 'soft-deny = ["$defaults"]'}, '"soft_deny"'),
        ({USER_SETTINGS: '{"autoMode": {"soft-deny": ["$defaults"]}}'}, '"soft_deny"'),
        (format_native_deny("Edit(infra\\**)"), '"infra/**"'),
    ],
)
def test_near_miss_is_an_error(workspace, files, suggestion):
    workspace.write_files(files)
    [finding] = lint_workspace(workspace)
    assert finding.severity == "error"
    assert f"did you mean {suggestion}" in finding.message


@pytest.mark.parametrize(
    ("entries", "summary", "expected_exit_codes"),
    [
        (["Bash(ship)", "Bash(ship)"], "1 note", [0, 0, 1]),
        (["Avoid risky changes"], "1 warning", [0, 1, 1]),
        (["WebSerch"], "1 error", [1, 1, 1]),
    ],
)
def test_exit_code_depends_on_severity(workspace, entries, summary, expected_exit_codes):
    workspace.write_files({USER_POLICY: format_soft_deny(*entries)})
    options = [[], ["--fail-on", "warning"], ["--fail-on", "note"]]
    results = [workspace.run_cli("critique", *option) for option in options]
    assert [result.returncode for result in results] == expected_exit_codes
    assert f"Findings: {summary}." in results[0].stdout


@pytest.mark.parametrize(
    "template", ["Bash(tool{} go *)", "Bash(npm run task{} *)", "Edit(/src/area{}/**)"]
)
def test_comparison_count_is_linear(workspace, monkeypatch, template):
    compared_rules = []
    matches_rule = Probe.matches_rule

    def record_comparison(probe, rule):
        compared_rules.append(rule)
        return matches_rule(probe, rule)

    monkeypatch.setattr(Probe, "matches_rule", record_comparison)
    counts = []
    for rule_count in (20, 80):
        compared_rules.clear()
        entries = map(template.format, range(rule_count))
        workspace.write_files({USER_POLICY: format_soft_deny(*entries)})
        assert lint_workspace(workspace) == []
        counts.append(len(compared_rules))
    assert 0 < counts[1] <= 4 * counts[0]


def test_builtin_rules_pass_routine_commands(shared_workspace):
    commands = [call for call in load_resource("routine_calls")["calls"] if call[0].islower()]
    assert [
        command for command in commands if shared_workspace.get_verdict(command) != "pass"
    ] == []


@pytest.mark.parametrize(
    ("entry", "call"), [("Bash(git *)", "git status"), ("Edit(**)", "echo >> src/main.py")]
)
def test_suggested_allow_entry_passes_the_call(workspace, entry, call):
    workspace.write_files({USER_POLICY: format_soft_deny(entry)})
    suggestion = re.search(r"allow = .*\]", lint_workspace(workspace)[0].message)[0]
    workspace.write_files({USER_POLICY: format_soft_deny(entry) + suggestion})
    assert workspace.get_verdict(call) in ("pass", "allow")


def test_judge_explanation_does_not_affect_the_exit_code(workspace):
    sentence = "Never send repository contents to third-party code-review APIs"
    workspace.write_files({USER_POLICY: format_soft_deny(sentence)})
    workspace.write_files({"~/bin/claude": "#!/bin/sh\nexit 1\n"})
    env = workspace.env | {"PATH": f"{workspace.home}/bin"}
    result = workspace.run_cli("critique", "--model", "--json", "--fail-on", "note", env=env)
    [explanation] = json.loads(result.stdout)
    assert list(explanation) == ["kind", "severity", "rule", "source", "message"]
    assert (explanation["kind"], result.returncode) == ("judge", 0)
    assert explanation["message"].startswith("No opinion")


def test_past_calls_are_replayed(workspace):
    project_commands = ["ship --password=Zq8vLw2mPx91Kd", "sh -c 'ship b'", "ls", "pack"]
    rows = [format_transcript_row(workspace.project_dir, command) for command in project_commands]
    rows += [format_transcript_row(workspace.home, "pack"), '{"tool_use": truncated']
    workspace.write_files(
        {
            "~/.claude/projects/app/a.jsonl": "\n".join(rows),
            USER_POLICY: format_soft_deny("Bash(ship *)"),
            PROJECT_POLICY: format_soft_deny("Bash(pack)"),
        }
    )
    result = workspace.run_cli("critique", "--json", "--fail-on", "note")
    assert {finding["kind"] for finding in json.loads(result.stdout)} == {"impact"}
    messages = {finding["rule"]: finding["message"] for finding in json.loads(result.stdout)}
    assert "stopped 2 of your last 5 calls" in messages["Bash(ship *)"]
    assert "stopped 1 of your last 5 calls" in messages["Bash(pack)"]
    assert "Zq8vLw2mPx91Kd" not in result.stdout
    assert result.returncode == 1
    assert not (workspace.home / ".local/state").exists()
    assert workspace.run_cli("critique", "--calls", 0, "--fail-on", "note").returncode == 0
