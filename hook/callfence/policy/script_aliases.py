"""The two spellings of a package script: `pnpm build` and `pnpm run build`."""

from collections.abc import Sequence

from callfence.analysis.specs.catalog import load_catalog

# These run any script by its bare name, unless they have a subcommand of that name.
SHORTHAND_MANAGERS = ("pnpm", "yarn", "bun")
# Subcommands that only run the script of the same name. They are npm's only shorthands.
SCRIPT_SUBCOMMANDS = ("test", "start", "stop", "restart")
BUN_BUILTIN_SUBCOMMANDS = ("build", "test")  # bun's own bundler and test runner


def get_script_alias(words: Sequence[str]) -> list[str] | None:
    """Return the other spelling of the command `words`, or None if it runs no named script."""
    manager, *arguments = words
    has_run_subcommand = arguments[:1] == ["run"]
    script_words = arguments[1:] if has_run_subcommand else arguments
    if not script_words or not _has_shorthand(manager, script_words[0]):
        return None
    return [manager, *script_words] if has_run_subcommand else [manager, "run", *script_words]


def _has_shorthand(manager: str, script_name: str) -> bool:
    if manager == "npm":
        return script_name in SCRIPT_SUBCOMMANDS
    if manager not in SHORTHAND_MANAGERS or script_name.startswith("*"):
        return False
    if manager == "bun" and script_name in BUN_BUILTIN_SUBCOMMANDS:
        return False
    return script_name in SCRIPT_SUBCOMMANDS or f"{manager} {script_name}" not in load_catalog()
