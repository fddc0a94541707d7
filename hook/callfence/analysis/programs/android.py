"""`adb`, which runs commands on an Android device."""

import re

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import create_remote_context, get_variable
from callfence.analysis.runtime.execution import run_shell
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN

EMULATOR_SERIAL_PREFIX = "emulator-"
PACKAGE_SERVICE = re.compile(r"\bcmd package\b")  # what `pm` is a wrapper of


def analyze_adb(context: CommandContext) -> str:
    """An emulator holds only test data, so nothing is reported for one."""
    args = context.args
    serial = args.get_value("-s") or get_variable(context, "ANDROID_SERIAL") or ""
    if args.has_option("-e") or serial.startswith(EMULATOR_SERIAL_PREFIX):
        return UNKNOWN
    match args.operands:
        case ["uninstall", *words] if "-k" not in words:
            context.report_effect(EffectKind.APP_ERASE)
        case ["shell" | "exec-out", *words]:
            script = PACKAGE_SERVICE.sub("pm", " ".join(words) or context.scope.stdin)
            return run_shell(create_remote_context(context, "the device"), script, stdin="")
    return UNKNOWN


HANDLERS = frozendict({"adb": analyze_adb})
