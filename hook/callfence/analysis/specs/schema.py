"""The schema of a program spec. Validation also parses each field's notation."""

from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    PositiveInt,
    StrictBool,
)

from callfence.analysis.options import OptionTable, compile_options
from callfence.analysis.specs.argument_patterns import ArgumentPattern, compile_argument_pattern
from callfence.analysis.specs.program import OutputTaint, Selectors
from callfence.analysis.specs.selectors import compile_selectors
from callfence.model.effect_kinds import EffectKind


def _require_string(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected a string, not {value!r}")
    return value


type OptionsField = Annotated[
    OptionTable,
    PlainValidator(
        lambda value: compile_options(_require_string(value)), json_schema_input_type=str
    ),
]
type SelectorsField = Annotated[
    Selectors,
    PlainValidator(
        lambda value: compile_selectors(_require_string(value)), json_schema_input_type=str
    ),
]
type PatternField = Annotated[
    ArgumentPattern,
    PlainValidator(
        lambda value: compile_argument_pattern(_require_string(value)), json_schema_input_type=str
    ),
]
type EffectsField = Annotated[
    tuple[EffectKind, ...],
    BeforeValidator(lambda value: _require_string(value).split(), json_schema_input_type=str),
]


class DeclarativeSpec(BaseModel):
    """A program, or a subcommand if the table's name has several words."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    equivalent_commands: tuple[str, ...] = ()
    """Other programs, or sibling subcommands, that this spec also describes."""
    aliases: tuple[str, ...] = ()
    """Other names of the same program or subcommand. A subcommand's normal form is the table's."""
    alias_of: str = ""
    """The spec for which this name stands, as `docker-compose` does for `docker compose`."""

    options: OptionsField = Field(default_factory=frozendict)
    """Option declarations. Subcommands inherit them."""
    global_options: OptionsField = Field(default_factory=frozendict)
    """Options that precede the subcommand. The normal form omits them."""
    options_end_after_operands: PositiveInt | None = None
    """After this many operands, every word is an operand."""
    parse_options: StrictBool = True
    """If false, every word is an operand."""
    single_dash_long_options: StrictBool | None = None
    """`-abc` is one option. Subcommands inherit it."""
    has_bsd_variant: StrictBool = False
    """On BSD and macOS, a `--help` after an operand is another operand."""
    operands_are_hosts: StrictBool = False
    """A word such as `60` or `*` after an undeclared option is that option's value."""

    effects: dict[PatternField, EffectsField] = {}
    """The effects that the command has when its arguments match each pattern."""
    output_taint: dict[PatternField, OutputTaint] = {}
    """What the command prints when its arguments match each pattern."""
    secret_name: str = ""
    """The name, in messages, of the secret that it prints."""
    dry_run_patterns: tuple[PatternField, ...] = ()
    """Patterns under which `effects` and `output_taint` do not apply, and it runs no command."""
    inherits_patterns: StrictBool = False
    """The parent's patterns that could match this subcommand apply to it too."""

    command_args: SelectorsField = ()
    """The words of a command that it runs."""
    script_args: SelectorsField = ()
    """Words that it joins and runs as one shell script."""
    script_list_args: SelectorsField = ()
    """Words that it runs as one shell script each."""
    working_directory: SelectorsField = ()
    """The directory that it changes to first. Subcommands inherit it."""
    changes_user: StrictBool = False
    """What it runs, it runs as another user."""
    runs_remotely: StrictBool = False
    """What it runs, it runs on another machine."""
    accepts_version_suffix: StrictBool = False
    """The program that it runs may be written `name@version`."""
    detect_after_unknown_wrapper: StrictBool = False
    """Among an unknown program's arguments, this name starts a command that may run."""

    input_files: SelectorsField = ()
    """Files that it reads without printing them."""
    printed_files: SelectorsField = ()
    """Files that reach its output. If none is given, its standard input does."""
    output_files: SelectorsField = ()
    """Files that receive its output."""
    generated_files: dict[SelectorsField, tuple[str, ...]] = {}
    """Files that it compiles or dumps to, each with the suffixes that such output usually has."""
    deleted_files: SelectorsField = ()
    cleared_directories: dict[PatternField, SelectorsField] = {}
    """The directories that it empties when its arguments match each pattern."""
    no_output_patterns: tuple[PatternField, ...] = ()
    """Patterns under which it prints no content of `printed_files`."""
    selects_lines: StrictBool = False
    """It prints only lines of its input."""
    decodes_input: StrictBool = False
    """Its output may be code that its input concealed."""
    likely_succeeds: StrictBool = False
    """It rarely fails, and prints nothing beyond what its handler returns."""

    stops: tuple[str, ...] = ()
    """Commands that the default policy stops. The tests, or `callfence test`, check them."""
    passes: tuple[str, ...] = ()
    """Commands that the default policy passes."""


class ProgramSpec(DeclarativeSpec):
    """A built-in spec. Only a handler reads these keys, so a policy's spec has none of them."""

    uploaded_files: SelectorsField = ()
    sql_args: SelectorsField = ()
    sql_files: SelectorsField = ()
    database_file: SelectorsField = ()
    upload_host: str = ""
    handler: str = ""
    """A name from `analysis/handlers.py`, for behaviour that no other key describes."""
