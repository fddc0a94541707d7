"""The compiled form of a program spec. `schema.ProgramSpec` documents each field."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from callfence.analysis.options import OptionTable
from callfence.analysis.specs.argument_patterns import ArgumentPattern
from callfence.analysis.specs.selectors import Selector
from callfence.model.effect_kinds import EffectKind

type Selectors = tuple[Selector, ...]


class OutputTaint(StrEnum):
    SECRET = "secret"
    REPOSITORY = "repository"
    UNFILTERED_LIST = "everything"


class Program(NamedTuple):
    """A program or one of its subcommands."""

    key: str = ""  # the spec's table name, which its equivalent commands share: "git push"
    aliases: tuple[str, ...] = ()
    table_name: str = ""  # the command whose generated options it has: "podman run"

    options: OptionTable = frozendict()  # including the inherited and the global ones
    own_spellings: frozenset[str] = frozenset()  # those that this spec itself declares
    global_option_names: frozenset[str] = frozenset()
    options_end_after_operands: int | None = None
    parse_options: bool = True
    single_dash_long_options: bool = False
    has_bsd_variant: bool = False
    operands_are_hosts: bool = False

    effects: tuple[tuple[ArgumentPattern, tuple[EffectKind, ...]], ...] = ()
    output_taint: tuple[tuple[ArgumentPattern, OutputTaint], ...] = ()
    secret_name: str = ""
    dry_run_patterns: tuple[ArgumentPattern, ...] = ()

    command_args: Selectors = ()
    script_args: Selectors = ()
    script_list_args: Selectors = ()
    working_directory: Selectors = ()
    changes_user: bool = False
    runs_remotely: bool = False
    accepts_version_suffix: bool = False
    detect_after_unknown_wrapper: bool = False

    input_files: Selectors = ()
    printed_files: Selectors = ()
    output_files: Selectors = ()
    generated_files: tuple[tuple[Selectors, tuple[str, ...]], ...] = ()
    deleted_files: Selectors = ()
    cleared_directories: tuple[tuple[ArgumentPattern, Selectors], ...] = ()
    uploaded_files: Selectors = ()
    no_output_patterns: tuple[ArgumentPattern, ...] = ()
    selects_lines: bool = False
    decodes_input: bool = False
    likely_succeeds: bool = False

    sql_args: Selectors = ()
    sql_files: Selectors = ()
    database_file: Selectors = ()
    upload_host: str = ""
    handler: str = ""

    @property
    def depends_on_operand_positions(self) -> bool:
        """Whether a miscounted operand can hide an effect. Patterns skip ambiguous operands."""
        runs_commands = self.command_args or self.script_args
        return bool(self.handler or runs_commands or self.output_files)


class SerializedCatalog(NamedTuple):
    """Only strings and bytes, so that loading it is fast however many programs it has."""

    keys: Mapping[str, str]  # the spec's key, by every name
    table_names: Mapping[str, str]  # the command for which each alias stands
    programs: Mapping[str, bytes]  # each pickled `Program`, by key
    generated_options: Mapping[str, str]  # option declarations, by command


UNKNOWN_PROGRAM = Program()
