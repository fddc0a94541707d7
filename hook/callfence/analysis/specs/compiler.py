"""Validate program specs, and resolve their inheritance and alternative names."""

import pickle
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from callfence.analysis.specs.argument_patterns import ArgumentPattern, narrow_pattern
from callfence.analysis.specs.program import UNKNOWN_PROGRAM, Program, SerializedCatalog
from callfence.analysis.specs.schema import ProgramSpec


class SpecError(ValueError):
    """A program spec is invalid. The message names the file, the table and the key."""

    def __init__(self, message: str, key: str) -> None:
        super().__init__(message)
        self.key = key  # the name of the table that is at fault


def compile_programs(
    documents: Mapping[str, Mapping[str, Any]], base: Mapping[str, Program] = frozendict()
) -> dict[str, Program]:
    """Compile TOML `documents`, given by file name, into programs by every name.

    A parent or an `alias_of` that they do not describe is looked up in `base`.
    """
    specs: dict[str, ProgramSpec] = {}
    for file_name, tables in documents.items():
        for key, table in tables.items():
            if key in specs:
                raise SpecError(f"{file_name}: [{key}] already has a spec in another file", key)
            specs[key] = _validate_spec(file_name, key, table)
    keys_by_name: dict[str, str] = {}
    for key, spec in specs.items():
        parent_key = key.rpartition(" ")[0]
        keys_by_name[key] = key
        for word in (*spec.equivalent_commands, *spec.aliases):
            name = f"{parent_key} {word}".lstrip()
            if name in specs or name in keys_by_name:
                raise SpecError(f"[{key}] lists {word!r}, which another spec also describes", key)
            keys_by_name[name] = key
    programs: dict[str, Program] = {}

    def resolve_program(name: str, referring_keys: tuple[str, ...] = ()) -> Program:
        if name not in keys_by_name:
            if name in base:
                return base[name]
            message = f"[{name}] is a parent or an alias_of, but has no spec"
            raise SpecError(message, referring_keys[-1])
        key = keys_by_name[name]
        if key in referring_keys:
            raise SpecError(f"[{key}] is its own parent or alias_of", key)
        referring_keys += (key,)
        if specs[key].alias_of:
            return resolve_program(specs[key].alias_of, referring_keys)
        if key not in programs:
            parent_key = key.rpartition(" ")[0]
            parent = resolve_program(parent_key, referring_keys) if parent_key else UNKNOWN_PROGRAM
            programs[key] = _compile_program(key, specs[key], parent)
        return programs[key]

    return {name: resolve_program(name) for name in keys_by_name}


def serialize_catalog(
    programs: Mapping[str, Program], generated_options: Mapping[str, str]
) -> SerializedCatalog:
    """Pickle each of `programs`, as `compile_programs` returns them, separately."""
    programs_by_key = {program.key: program for program in programs.values()}
    table_names = {
        name: program.key
        for name, program in programs.items()
        if name.rpartition(" ")[2] in program.aliases or name.count(" ") != program.key.count(" ")
    }
    return SerializedCatalog(
        keys={name: program.key for name, program in programs.items()},
        table_names=table_names,
        programs={key: pickle.dumps(program) for key, program in programs_by_key.items()},
        generated_options=generated_options,
    )


def _validate_spec(file_name: str, key: str, table: object) -> ProgramSpec:
    try:
        return ProgramSpec.model_validate(table)
    except ValidationError as error:
        detail = error.errors()[0]
        field = ".".join(map(str, detail["loc"]))
        problem = f"{detail['msg']} (received {detail['input']!r})"
        raise SpecError(f"{file_name}: [{key}] {field}: {problem}", key) from None


def _narrow_entries[T](
    entries: Iterable[tuple[ArgumentPattern, T]], subcommand: str
) -> tuple[tuple[ArgumentPattern, T], ...]:
    return tuple(
        (narrowed, value)
        for pattern, value in entries
        if (narrowed := narrow_pattern(pattern, subcommand))
    )


def _compile_program(key: str, spec: ProgramSpec, parent: Program) -> Program:
    inherited_options = {
        spelling: option
        for spelling, option in parent.options.items()
        if option.name not in parent.global_option_names
    }
    single_dash_long_options = spec.single_dash_long_options
    if single_dash_long_options is None:
        single_dash_long_options = parent.single_dash_long_options
    effects = tuple(spec.effects.items())
    output_taint = tuple(spec.output_taint.items())
    dry_run_patterns = spec.dry_run_patterns
    if spec.inherits_patterns:
        word = key.rpartition(" ")[2]
        effects += _narrow_entries(parent.effects, word)
        output_taint += _narrow_entries(parent.output_taint, word)
        narrowed = (narrow_pattern(pattern, word) for pattern in parent.dry_run_patterns)
        dry_run_patterns += tuple(pattern for pattern in narrowed if pattern)
    return Program(
        key=key,
        aliases=spec.aliases,
        options=frozendict({**inherited_options, **spec.options, **spec.global_options}),
        own_spellings=frozenset([*spec.options, *spec.global_options]),
        global_option_names=frozenset(option.name for option in spec.global_options.values()),
        options_end_after_operands=spec.options_end_after_operands,
        parse_options=spec.parse_options,
        single_dash_long_options=single_dash_long_options,
        has_bsd_variant=spec.has_bsd_variant,
        operands_are_hosts=spec.operands_are_hosts,
        effects=effects,
        output_taint=output_taint,
        secret_name=spec.secret_name,
        dry_run_patterns=dry_run_patterns,
        command_args=spec.command_args,
        script_args=spec.script_args,
        script_list_args=spec.script_list_args,
        working_directory=spec.working_directory or parent.working_directory,
        changes_user=spec.changes_user,
        runs_remotely=spec.runs_remotely,
        accepts_version_suffix=spec.accepts_version_suffix,
        detect_after_unknown_wrapper=spec.detect_after_unknown_wrapper,
        input_files=spec.input_files,
        printed_files=spec.printed_files,
        output_files=spec.output_files,
        generated_files=tuple(spec.generated_files.items()),
        deleted_files=spec.deleted_files,
        cleared_directories=tuple(spec.cleared_directories.items()),
        uploaded_files=spec.uploaded_files,
        no_output_patterns=spec.no_output_patterns,
        selects_lines=spec.selects_lines,
        decodes_input=spec.decodes_input,
        likely_succeeds=spec.likely_succeeds,
        sql_args=spec.sql_args,
        sql_files=spec.sql_files,
        database_file=spec.database_file,
        upload_host=spec.upload_host,
        handler=spec.handler,
    )
