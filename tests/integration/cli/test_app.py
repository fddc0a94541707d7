"""Behaviour that all subcommands share."""

import inspect
import pty
import re
import subprocess
import sys

import pytest

from callfence.cli.app import SUBCOMMANDS


def test_version_is_printed(shared_workspace):
    assert re.fullmatch(r"callfence \d\S+\n", shared_workspace.run_cli("--version").stdout)


def test_help_lists_every_subcommand_on_one_line(shared_workspace):
    help_text = shared_workspace.run_cli("--help").stdout
    rows = [line.split(maxsplit=1) for line in help_text.splitlines()]
    assert [name for name, entry in SUBCOMMANDS.items() if [name, entry.summary] not in rows] == []


def test_only_the_requested_subcommand_is_imported(shared_workspace):
    env = shared_workspace.env | {"PYTHONVERBOSE": "1"}
    import_trace = shared_workspace.run_cli("log", env=env).stderr
    assert set(re.findall(r"import 'callfence\.cli\.commands\.(\w+)'", import_trace)) == {"log"}


@pytest.mark.parametrize("command", ["init", "pause off", "install", "report -o ../.local/a"])
def test_error_names_the_unwritable_file(workspace, command):
    workspace.write_files({"~/.local": ""})
    env = workspace.env | {"CLAUDE_CONFIG_DIR": "../.local/claude"}
    result = workspace.run_cli(*command.split(), env=env)
    [error_line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert ".local/" in error_line


def test_top_level_help_imports_no_subcommand(shared_workspace):
    result = shared_workspace.run_cli("--help", env=shared_workspace.env | {"PYTHONVERBOSE": "1"})
    assert "import 'callfence.cli.app'" in result.stderr
    assert "import 'callfence.cli.commands." not in result.stderr


def test_check_parses_a_policy_only_after_it_changes(workspace):
    for program, exit_code in ("ls", 2), ("id", 0):
        policy = f'soft_deny = ["$defaults", "Never run `{program}`"]\n'
        workspace.write_files({"~/.claude/callfence.toml": policy})
        assert workspace.run_cli("check", "ls").returncode == exit_code
    result = workspace.run_cli("check", "ls", env=workspace.env | {"PYTHONVERBOSE": "1"})
    assert "import 'callfence.engine'" in result.stderr
    assert "import 'pydantic'" not in result.stderr
    assert (workspace.home / ".local/state/callfence").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_every_parameter_matches_the_function_signature(name):
    command = SUBCOMMANDS[name].load_command()
    parameter_names = {parameter.name for parameter in command.params}
    assert parameter_names == set(inspect.signature(command.callback).parameters)


@pytest.mark.parametrize("command", ["-h", "log -h", "hook -h"])
def test_short_help_option(shared_workspace, command):
    result = shared_workspace.run_cli(*command.split())
    assert result.returncode == 0
    assert result.stdout.startswith("Usage: callfence ")


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("chek", "Did you mean 'check'?"),
        ("check", "Missing argument"),
        ("log --limit -1", "--limit"),
        ("install --agent cursor", "'opencode'"),
        ("--show-completion csh", "bash, zsh, fish"),
    ],
)
def test_usage_error_exits_2(shared_workspace, command, expected_message):
    result = shared_workspace.run_cli(*command.split())
    assert result.returncode == 2
    assert expected_message in result.stderr


@pytest.mark.parametrize("argument", ["-h", '{"call'])
def test_check_rejects_an_unknown_option_and_invalid_json(shared_workspace, argument):
    result = shared_workspace.run_cli("check", argument)
    assert result.returncode == 1
    assert re.fullmatch(r"callfence: .*\n", result.stderr)


def test_check_passes_the_short_help_option_to_the_checked_command(shared_workspace):
    assert shared_workspace.run_cli("check", "df", "-h").stdout.startswith("df -h\n")


@pytest.mark.parametrize(
    ("line", "expected_words"),
    [("un", ["uninstall", "undo"]), ("log --fo", ["--follow"]), ("log --verdict d", ["deny"])],
)
def test_completion(shared_workspace, line, expected_words):
    env = shared_workspace.env | {
        "_CALLFENCE_COMPLETE": "bash_complete",
        "COMP_WORDS": f"callfence {line}",
        "COMP_CWORD": str(len(line.split())),
    }
    output = shared_workspace.run_cli(env=env).stdout
    assert output.split() == [f"plain,{word}" for word in expected_words]


def test_completion_script_defaults_to_the_login_shell(shared_workspace):
    env = shared_workspace.env | {"SHELL": "/bin/zsh"}
    assert "=zsh_complete" in shared_workspace.run_cli("--show-completion", env=env).stdout


@pytest.mark.parametrize(("no_color", "is_colored"), [("", True), ("1", False)])
def test_terminal_output_is_colored_unless_no_color_is_set(shared_workspace, no_color, is_colored):
    controller, terminal = pty.openpty()
    with open(controller, "rb", buffering=0) as reader, open(terminal, "wb") as writer:
        subprocess.run(
            [sys.executable, "-m", "callfence", "check", "ls"],
            stdout=writer,
            cwd=shared_workspace.project_dir,
            env=shared_workspace.env | {"NO_COLOR": no_color},
            check=True,
        )
        assert (b"\x1b[" in reader.read(4096)) is is_colored


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("install --from https://example.com/callfence.git", "--from needs --project"),
        ("install --no-register --project", "--no-register cannot be combined"),
        ("rules git.discard --markdown", "--markdown cannot be combined"),
        ("report --json --output report.json", "--json writes no page"),
        ("log last --follow", "a record id cannot be combined"),
        ("log audit.jsonl", "A log file follows --input"),
        ("log --since 1d --until 7d", "--since 1d is later than --until 7d"),
        ("log --agent claud", "'claud' is not one of"),
        ("allow git.discard 8h", "A duration follows --for"),
    ],
)
def test_usage_mistake_names_its_cause(workspace, terminal, command, expected_message):
    result = workspace.run_cli(*command.split(), stdin=terminal)
    assert (result.returncode > 0, result.stdout) == (True, "")
    assert expected_message in result.stderr.splitlines()[-1]
