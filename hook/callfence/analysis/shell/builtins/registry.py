"""The implementation of each builtin, by command name."""

from collections.abc import Callable

from callfence.analysis.shell.builtins import (
    code,
    conditionals,
    declarations,
    directories,
    jumps,
    reading,
    settings,
    variables,
)
from callfence.analysis.shell.builtins.call import Builtin

# Each lambda defers a lazy import, so that a single call loads only the builtins that it uses.
BUILTIN_LOADERS: frozendict[str, Callable[[], Builtin]] = frozendict(
    {
        "eval": lambda: code.run_eval,
        "source": lambda: code.run_source,
        ".": lambda: code.run_source,
        "trap": lambda: code.run_trap,
        "alias": lambda: code.run_alias,
        "hash": lambda: code.run_hash,
        "test": lambda: conditionals.run_test,
        "[": lambda: conditionals.run_test,
        "true": lambda: conditionals.run_true,
        ":": lambda: conditionals.run_true,
        "declare": lambda: declarations.run_declare,
        "export": lambda: declarations.run_declare,
        "local": lambda: declarations.run_declare,
        "readonly": lambda: declarations.run_declare,
        "typeset": lambda: declarations.run_declare,
        "unset": lambda: declarations.run_unset,
        "cd": lambda: directories.run_cd,
        "chdir": lambda: directories.run_cd,
        "pushd": lambda: directories.run_cd,
        "popd": lambda: directories.run_cd,
        "break": lambda: jumps.run_break,
        "continue": lambda: jumps.run_continue,
        "exit": lambda: jumps.run_exit,
        "return": lambda: jumps.run_return,
        "read": lambda: reading.run_read,
        "mapfile": lambda: reading.run_mapfile,
        "readarray": lambda: reading.run_mapfile,
        "set": lambda: settings.run_set,
        "shopt": lambda: settings.run_shopt,
        "setopt": lambda: settings.run_shopt,
        "shift": lambda: settings.run_shift,
        "getopts": lambda: variables.run_getopts,
        "let": lambda: variables.run_let,
        "printf": lambda: variables.run_printf,
    }
)
