"""`set`, `shopt` and `shift`: shell options and positional parameters."""

import re
from collections import deque

from callfence.analysis.shell.builtins.call import BuiltinCall
from callfence.analysis.shell.state import ExitStatus
from callfence.model.symbols import UNKNOWN_WORDS

SET_OPTION_WORD = re.compile(r"[-+]\w+")
# Other letters are stored as they are.
OPTION_NAMES = frozendict({"e": "errexit", "u": "nounset", "f": "noglob", "a": "allexport"})


def run_set(call: BuiltinCall) -> None:
    """`set` has its own option syntax: `+` disables, and each `o` takes the next word."""
    state = call.state
    remaining = deque(call.arguments)
    if not remaining:
        call.interpreter.write_output(call.host.create_environment_symbol())
    while remaining and SET_OPTION_WORD.fullmatch(remaining[0]):
        word = remaining.popleft()
        names = set()
        for letter in word[1:]:
            if letter == "o" and remaining:
                names.add(remaining.popleft())
            else:
                names.add(OPTION_NAMES.get(letter, letter))
        if word.startswith("-"):
            state.options |= names
        else:
            state.options -= names
    operands = list(remaining)
    if not operands or operands == ["-"]:
        return
    if operands[0] in ("--", "-"):
        del operands[0]
    state.args = (state.args[0], *operands)


def run_shopt(call: BuiltinCall) -> None:
    """Also zsh's `setopt`, whose name for `dotglob` is `globdots`."""
    flags, names = call.parse_arguments()
    if "u" in flags:
        call.state.options -= set(names)
    elif "s" in flags or call.name == "setopt":
        call.state.options |= {name.replace("globdots", "dotglob") for name in names}
    call.state.exit_status = ExitStatus.UNKNOWN


def run_shift(call: BuiltinCall) -> None:
    state = call.state
    count = call.expander.expand_integer(call.argv[1]) if len(call.argv) > 1 else 1
    if count is None or call.expander.session.has_unknown_count(state.args[1 : count + 1]):
        if len(state.args) > 1:
            state.args = (state.args[0], UNKNOWN_WORDS)
        state.exit_status = ExitStatus.UNKNOWN
    elif 0 <= count < len(state.args):
        state.args = (state.args[0], *state.args[1 + count :])
        state.exit_status = ExitStatus.SUCCESS
    else:
        state.exit_status = ExitStatus.FAILURE
