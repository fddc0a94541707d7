"""Program specs are validated at load, and drive the option parser."""

import pytest

from callfence.analysis.handlers import get_handler, load_all_handlers
from callfence.analysis.specs.command_line import format_normal_form, parse_command_line
from callfence.analysis.specs.compiler import SpecError, compile_programs


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"dose": {"": "infra.destroy"}}, r"\[shipit\] dose: Extra inputs"),
        ({"effects": {"apps": "infra.destory"}}, "received 'infra.destory'"),
        ({"output_taint": {"token": "secrets"}}, "received 'secrets'"),
        ({"effects": {"<inptu>": "infra.destroy"}}, "unknown keyword '<inptu>'"),
        ({"command_args": "[one]"}, "not a selector"),
        ({"options": "force"}, "not an option declaration"),
        ({"parse_options": "no"}, "parse_options"),
        ({"alias_of": "missing"}, "has no spec"),
    ],
)
def test_an_invalid_spec_is_a_load_error(table, message):
    with pytest.raises(SpecError, match=message):
        compile_programs({"tools.toml": {"shipit": table}})


def test_every_handler_that_a_spec_names_is_registered():
    load_all_handlers()
    with pytest.raises(LookupError, match=r"unregistered handler .shells\.missing"):
        get_handler("shells.missing")


@pytest.mark.parametrize(
    ("command", "normal_form"),
    [
        ("/usr/bin/git -C . push -fu origin main", "git push --force --set-upstream origin main"),
        ("git reset --har", "git reset --hard"),
        ("git stage -A", "git add --all"),
        ("docker-compose -f a.yml down -v", "docker compose down --volumes"),
        ("rm -rf -- -x", "rm --recursive --force -x"),
        ("cut -d= -f1", "cut --delimiter = --fields 1"),
        ("unlisted -abc x", "unlisted -abc x"),
    ],
)
def test_normal_form(command, normal_form):
    argv = command.split()
    assert format_normal_form(parse_command_line(argv), argv) == normal_form
