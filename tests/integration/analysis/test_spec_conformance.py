"""The specs agree with the help text of installed programs, which run only to print it."""

import os
import sys

import pytest

from callfence.analysis.options import REQUIRED_VALUE_COUNTS
from callfence.analysis.specs.command_line import parse_command_line
from option_tables.help_text import parse_help_text, read_help_text
from option_tables.tables import HELP_ARGUMENTS, merge_groups

# .ci/run installs these. The other programs are checked wherever they happen to be installed.
REQUIRED_IN_CI = {"curl", "wget", "rsync", "ssh", "make", "watch", "rg", "psql", "redis-cli", "git"}
# Another version has other options, and an arity that differs on macOS is left undeclared.
MIN_DECLARED_SHARE = 0.8
MAX_UNDECLARED_COUNT = 3  # applies instead to programs with few options
# Where a spec deliberately departs from the help text.
EXPECTED_DIFFERENCES = {
    "base64": {"-i"},  # the input file on macOS
    "just": {"-s", "--show"},  # aliases of `--list`, since none of them runs a recipe
    "node": {"-p", "--print"},  # the code is read as an operand
    "kubectl run": {"--dry-run", "--cascade"},  # the help shows a default, but a value is optional
}


def read_option_groups(command):
    text = read_help_text(command, HELP_ARGUMENTS[command])
    if text is None and os.environ.get("CI") and command.split()[0] in REQUIRED_IN_CI:
        pytest.fail(f"{command} is not installed")
    groups = merge_groups(parse_help_text(text or ""))
    is_plugin_missing = command.startswith("docker compose") and "docker compose" not in (
        text or ""
    )
    if text is None or is_plugin_missing:
        pytest.skip(f"{command} is not installed")
    assert groups, f"no option was recognized in the help of {command}"
    return groups


@pytest.mark.skipif(sys.platform != "linux", reason="BSD programs have no help option")
@pytest.mark.parametrize("command", HELP_ARGUMENTS)
def test_declared_arities_match_the_help_text(command):
    declared = parse_command_line(command.split()).spec.options
    takes_value = {
        spelling: suffix == "="
        for spellings, suffix in read_option_groups(command)
        for spelling in spellings
    }
    differences = {
        spelling
        for spelling in takes_value.keys() & declared.keys()
        if (declared[spelling].arity in REQUIRED_VALUE_COUNTS) != takes_value[spelling]
    }
    assert differences <= EXPECTED_DIFFERENCES.get(command, set())
    undeclared = takes_value.keys() - declared.keys()
    limit = max(MAX_UNDECLARED_COUNT, (1 - MIN_DECLARED_SHARE) * len(takes_value))
    assert len(undeclared) <= limit, sorted(undeclared)
