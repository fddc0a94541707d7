"""Complete a spec's options with the table that was generated from the real program."""

from collections.abc import Mapping

from callfence.analysis.options import Arity, Option, OptionTable
from callfence.analysis.specs.program import Program

HELP_OPTION = Option("--help", Arity.FLAG)


def merge_generated_options(
    program: Program, table_name: str, tables: Mapping[str, str]
) -> OptionTable:
    """Return the options of `program`, completed from the table `table_name` and its parent's.

    The spec's own declarations take precedence. An inherited one does too, unless the subcommand's
    table gives that spelling another arity. A generated spelling joins the declared option of
    which it is an alias, and otherwise is its own canonical name, so regenerating a table never
    renames an option that a pattern or a handler refers to.
    """
    options = dict(program.options)
    for name in (table_name, table_name.rpartition(" ")[0]):
        for declaration in tables.get(name, "").split():
            names, equals_sign, modifier = declaration.partition("=")
            spellings = names.split("|")
            arity = Arity(equals_sign + modifier)
            declared = _find_declared_alias(program, spellings, arity)
            for spelling in spellings:
                existing = options.get(spelling)
                is_inherited = name == table_name and spelling not in program.own_spellings
                if not existing or (is_inherited and existing.arity is not arity):
                    options[spelling] = declared or Option(spelling, arity, is_generated=True)
    return frozendict(options)


def _find_declared_alias(program: Program, spellings: list[str], arity: Arity) -> Option | None:
    if HELP_OPTION.name in spellings and arity is Arity.FLAG:
        return HELP_OPTION
    for spelling in reversed(spellings):
        option = program.options.get(spelling)
        is_same_option = spelling.startswith("--") or spelling in program.own_spellings
        if option and option.arity is arity and is_same_option:
            return option
    return None
