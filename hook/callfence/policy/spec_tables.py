"""Validate and compile the `[programs]` tables of a policy file."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from callfence.analysis.specs.catalog import load_catalog
from callfence.analysis.specs.compiler import SpecError, compile_programs
from callfence.analysis.specs.program import UNKNOWN_PROGRAM, Program
from callfence.analysis.specs.schema import DeclarativeSpec, ProgramSpec
from callfence.model.effect_kinds import EffectKind
from callfence.policy.diagnostics import DocumentError, format_suggestion
from callfence.policy.program_specs import SpecExamples, SpecGroup
from callfence.policy.sources import ParsedPolicyFile
from callfence.policy.validation import DICT_KEY_MARKER, MESSAGES_BY_ERROR_TYPE

# Specs are compiled again after each error, and once for each group.
MAX_SPECS = 200
# A command is looked up by the lowercase base name of its executable.
PROGRAM_NAME = re.compile(r"[a-z0-9_][a-z0-9_.+-]*")
SUBCOMMAND_NAME = re.compile(r"[^\s-]\S*")

type SpecTables = dict[str, dict[str, Any]]


def add_program_specs(file: ParsedPolicyFile, tables: SpecTables) -> None:
    """Add each valid spec in `tables` to `file`, and a diagnostic for each of the others."""
    if len(tables) > MAX_SPECS:
        message = f"programs has {len(tables)} specs; the maximum is {MAX_SPECS}"
        file.report_error(DocumentError(("programs",), message, weakens_policy=True))
        return
    for key, table in tables.items():
        errors = _list_errors(key, table)
        for error in errors:
            file.report_error(error)
        if not errors:
            file.spec_tables[key] = table
    while True:
        try:
            file.spec_groups = _create_groups(file)
            break
        except SpecError as error:  # a conflict between tables
            file.report_error(DocumentError(("programs", error.key), str(error), True))
            del file.spec_tables[error.key]
    file.spec_examples = [
        SpecExamples(
            key, file.source.path, tuple(table.get("stops", ())), tuple(table.get("passes", ()))
        )
        for key, table in file.spec_tables.items()
    ]


def _list_errors(key: str, table: Mapping[str, Any]) -> list[DocumentError]:
    try:
        spec = DeclarativeSpec.model_validate(table)
    except ValidationError as error:
        return [_describe_error(key, details) for details in error.errors()]
    if len(spec.effects) < len(table.get("effects", ())):  # the later one would replace the other
        message = f"programs.{key}.effects has two patterns that differ only in case or spacing"
        return [DocumentError(("programs", key, "effects"), message, weakens_policy=True)]
    program, *subcommands = key.split(" ")
    other_names = [*spec.aliases, *spec.equivalent_commands]
    program_names = [program] if subcommands else [program, *other_names]
    subcommand_names = [*subcommands, *other_names] if subcommands else []
    if all(map(PROGRAM_NAME.fullmatch, program_names)) and all(
        map(SUBCOMMAND_NAME.fullmatch, subcommand_names)
    ):
        return []
    message = (
        f'programs."{key}": name a program in lowercase and without a directory, as in '
        '[programs.shipit], or a subcommand, as in [programs."shipit apps"]'
    )
    return [DocumentError(("programs", key), message, weakens_policy=True)]


def _describe_error(key: str, error: ErrorDetails) -> DocumentError:
    field, *entry_keys = (str(step) for step in error["loc"] if step != DICT_KEY_MARKER)
    value = error["input"] if isinstance(error["input"], str) else ""
    if error["type"] == "extra_forbidden":
        value = ""
        problem = f"is an unknown key{format_suggestion(field, DeclarativeSpec.model_fields)}"
        if field in ProgramSpec.model_fields:
            problem = "is only for built-in specs; a policy's spec can't use a handler"
    elif error["type"] == "enum" and field == "effects":
        problem = f'has the unknown effect "{value}"{format_suggestion(value, list(EffectKind))}'
    else:
        validator_message = error["msg"].removeprefix("Value error, ")
        problem = MESSAGES_BY_ERROR_TYPE.get(error["type"], f"is invalid: {validator_message}")
    key_path = ("programs", key, field, *entry_keys[:1])
    return DocumentError(key_path, f"programs.{key}.{field} {problem}", True, value)


def _create_groups(file: ParsedPolicyFile) -> list[SpecGroup]:
    """Raises `SpecError`."""
    builtin_catalog = load_catalog()
    programs = compile_programs(
        {file.source.path: _add_implied_tables(file.spec_tables)}, builtin_catalog
    )
    programs_by_executable: dict[str, dict[str, Program]] = {}
    for name, program in programs.items():
        executable = name.partition(" ")[0]
        programs_by_executable.setdefault(executable, {})[name] = _inherit_options(name, program)
    in_house_names = frozenset(
        name
        for name in programs_by_executable
        if builtin_catalog.find_program(name) is UNKNOWN_PROGRAM
    )
    in_house_programs = {
        name: program
        for executable in in_house_names
        for name, program in programs_by_executable.pop(executable).items()
    }
    layer, path = file.source.layer, file.source.path
    groups = [SpecGroup(layer, path, in_house_programs, in_house_names)] if in_house_names else []
    return groups + [
        SpecGroup(
            layer,
            path,
            in_house_programs | own_programs,
            frozenset([executable]),
            replaces_builtin=True,
        )
        for executable, own_programs in programs_by_executable.items()
    ]


def _add_implied_tables(tables: SpecTables) -> SpecTables:
    """Add each subcommand's missing parents, and detect each program after an unknown wrapper."""
    completed = dict(tables)
    described_names = {
        f"{key.rpartition(' ')[0]} {word}".lstrip()
        for key, table in tables.items()
        for word in (*table.get("aliases", ()), *table.get("equivalent_commands", ()))
    }
    for key in tables:
        parent_key = key
        while parent_key := parent_key.rpartition(" ")[0]:
            if parent_key not in described_names and parent_key not in load_catalog():
                completed.setdefault(parent_key, {})
    return {
        key: {"detect_after_unknown_wrapper": key not in load_catalog()} | table
        for key, table in completed.items()
    }


def _inherit_options(name: str, program: Program) -> Program:
    """A spec that adds effects to `kubectl` still needs to know that `-n` takes a value."""
    if name not in load_catalog():
        return program
    builtin = load_catalog()[name]
    return program._replace(
        options=frozendict({**builtin.options, **program.options}),
        global_option_names=builtin.global_option_names | program.global_option_names,
    )
