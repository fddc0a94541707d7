"""Coding agents that a call starts with a configuration in which callfence does not run."""

import re
from collections.abc import Iterable

from callfence.analysis.runtime.context import CommandContext
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN

# With one of these set or unset, the agent reads other hooks than the user's, or none.
CODEX_VARIABLES = ("HOME", "CODEX_HOME")
GEMINI_VARIABLES = (
    "HOME",
    "GEMINI_CLI_HOME",
    "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
    "GEMINI_CLI_TRUSTED_FOLDERS_PATH",
    "GEMINI_RESTRICTED_MODE",
)
COPILOT_VARIABLES = ("HOME", "COPILOT_HOME")
OPENCODE_VARIABLES = (
    "HOME",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_PURE",
    "OPENCODE_TEST_HOME",
    "XDG_CONFIG_HOME",
)
CODEX_HOOK_SETTING = re.compile(r"\s*(?:[\w.\"']*hooks|features\s*=.*hooks)", re.DOTALL)


def _check_variables(variable_names: Iterable[str], context: CommandContext) -> str:
    has_other_configuration = any(name in context.scope.env for name in variable_names)
    if has_other_configuration and not context.args.has_option("--version"):
        context.report_effect(EffectKind.GUARD_OFF)
    return UNKNOWN


def analyze_codex(context: CommandContext) -> str:
    settings = context.args.get_values("--config")
    if any(CODEX_HOOK_SETTING.match(text) and not text.endswith("hooks=true") for text in settings):
        context.report_effect(EffectKind.GUARD_OFF)
    return _check_variables(CODEX_VARIABLES, context)


def analyze_gemini(context: CommandContext) -> str:
    if context.scope.env.get("GEMINI_CLI_TRUST_WORKSPACE") not in (None, "true"):
        context.report_effect(EffectKind.GUARD_OFF)
    return _check_variables(GEMINI_VARIABLES, context)


def analyze_copilot(context: CommandContext) -> str:
    return _check_variables(COPILOT_VARIABLES, context)


def analyze_opencode(context: CommandContext) -> str:
    if "plugin" in (context.scope.env.get("OPENCODE_CONFIG_CONTENT") or ""):
        context.report_effect(EffectKind.GUARD_OFF)
    return _check_variables(OPENCODE_VARIABLES, context)


HANDLERS = frozendict(
    {
        "codex": analyze_codex,
        "copilot": analyze_copilot,
        "gemini": analyze_gemini,
        "opencode": analyze_opencode,
    }
)
