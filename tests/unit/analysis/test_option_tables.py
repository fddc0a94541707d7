"""Option tables are derived from help text, and complete the hand-written specs."""

import pytest

from callfence.analysis.options import Arity
from callfence.analysis.specs.alternative_parses import (
    MAX_UNDECLARED_OPTIONS,
    iterate_alternative_parses,
)
from callfence.analysis.specs.catalog import GENERATED_OPTIONS, Catalog, load_catalog
from callfence.analysis.specs.command_line import parse_command_line
from callfence.analysis.specs.compiler import SpecError, compile_programs, serialize_catalog
from callfence.model.limits import AnalysisLimitError
from callfence.storage.resources import load_resource
from option_tables.help_text import parse_help_text
from option_tables.tables import format_declarations, merge_groups


def create_catalog(specs, generated_options=frozendict()):
    return Catalog(serialize_catalog(compile_programs({"tools.toml": specs}), generated_options))


def list_alternative_operands(command, spec):
    catalog = create_catalog({"shipit": spec})
    argv = command.split()
    primary = parse_command_line(argv, catalog)
    return [" ".join(line.operands) for line in iterate_alternative_parses(argv, primary, catalog)]


@pytest.mark.parametrize(
    ("help_text", "declarations"),
    [
        ("  -w, --width=COLS   the width", "-w|--width="),
        ("      --color[=WHEN]   when to color", "--color=?"),
        (" -d, --data <data> Post this", "-d|--data="),
        ("     --very-long-flag Turn it on", "--very-long-flag"),
        ("  -a, --attach list     the streams", "-a|--attach="),
        ("    -A, --all=false:", "-A|--all"),
        ("--shell=COMMAND, -e      the shell", "-e|--shell="),
        ("    -q, --[no-]quiet      print less", "--no-quiet -q|--quiet"),
        ('  -1 ("one"), --single   a flag', ""),
        ("  -v, --verbose count   print more", ""),
        ('      --color string[="auto"]   when to color', "--color=?"),
        ("  --level [<N>]   an optional value", ""),
        ("  -t   sort by time\n  -t TYPE   the type", ""),
        ("  -f, --force   x\n  -f, --follow   y", "--follow --force -f"),
        ("usage: shipit [-46] [-i identity]", "-4 -6 -i="),
    ],
)
def test_help_text_formats(help_text, declarations):
    assert format_declarations(merge_groups(parse_help_text(help_text))) == declarations


def test_a_generated_table_completes_a_spec_without_renaming_its_options():
    specs = {"shipit": {"options": "-y -f|--file="}, "shipit logs": {}}
    tables = {"shipit": "-y|--yes -e|--env= -h|--help", "shipit logs": "-f|--follow"}
    catalog = create_catalog(specs, tables)
    line = parse_command_line(["shipit", "--yes", "-e", "prod", "-h", "web"], catalog)
    assert line.options == {"-y": [], "-e": ["prod"], "--help": []}
    assert catalog["shipit logs"].options["-f"].arity is Arity.FLAG


def test_only_an_alias_shares_a_generated_table():
    specs = {"shipit": {"aliases": ["si"], "equivalent_commands": ["sendit"]}}
    catalog = create_catalog(specs, {"shipit": "--env="})
    assert "--env" in catalog["si"].options
    assert "--env" not in catalog["sendit"].options


def test_every_generated_table_belongs_to_a_spec():
    for command in load_resource(GENERATED_OPTIONS):
        assert parse_command_line(command.split()).spec.table_name == command


def test_a_name_has_only_one_spec():
    with pytest.raises(SpecError, match="another file"):
        compile_programs({"a.toml": {"shipit": {}}, "b.toml": {"shipit": {}}})
    with pytest.raises(SpecError, match="another spec"):
        compile_programs({"a.toml": {"shipit": {"aliases": ["si"]}, "si": {}}})


def test_each_undeclared_option_may_take_a_value():
    assert list_alternative_operands("shipit -a 1 x -b 2", {}) == ["x 2", "x", "1 x"]


def test_a_wrapper_has_a_parse_for_each_possible_command():
    spec = {"options_end_after_operands": 1}
    assert list_alternative_operands("shipit -a 1 -b 2 x", spec) == ["2 x", "x"]


def test_too_many_undeclared_options_exceed_a_limit():
    with pytest.raises(AnalysisLimitError, match="unknown arity"):
        list_alternative_operands("shipit" + " -a 1" * (MAX_UNDECLARED_OPTIONS + 1), {})


def test_an_attached_value_does_not_ask_for_help():
    catalog = create_catalog({"shipit": {"options": "-v -h|--help"}})
    assert parse_command_line(["shipit", "-vh"], catalog).has_option("--help")
    assert not parse_command_line(["shipit", "-Dhost"], catalog).has_option("--help")


def test_a_final_transparent_word_stays_an_operand():
    assert parse_command_line(["gcloud", "beta"], load_catalog()).operands == ["beta"]
    assert parse_command_line(["gcloud", "beta", "run"], load_catalog()).operands == ["run"]
