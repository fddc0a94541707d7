"""Generated scripts run under real shells, and analysis must predict each command that they log."""

import re
import shutil
import subprocess

import pytest

from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import SYMBOL_PATTERN, UNKNOWN, is_concrete
from support.shell_grammar import SEEDS, generate_script
from support.workspace import Workspace

WORD_SEPARATOR = "\x1f"
RECORD_SEPARATOR = "\x1e"
LOGGING_STUB = """#!/bin/sh
line=jot; for word do line="$line\x1f$word"; done; printf '%s\x1e' "$line" >>"$LOG"
"""
SANDBOX_FILES = {
    "bin/jot": LOGGING_STUB,
    "work/f.txt": "f g\nh\n",
    "work/lib.sh": 'jot "$@"; y=sourced\n',
    "work/g.txt": "",
    "work/.h.txt": "",
    "work/d/i j.md": "",
    "work/d/k.md": "",
}
SANDBOX_PROGRAMS = ("sh", "bash", "cat", "dirname", "basename")
SCRIPT_TIMEOUT_SECONDS = 20
MIN_EXACT_RATIO = 0.95


class Sandbox:
    """A working directory, and a PATH without any program that could do harm."""

    def __init__(self, home):
        self.home = home
        self.cwd = home / "work"
        self.log_path = home / "log"
        self.env = {
            "HOME": str(home),
            "PATH": str(home / "bin"),
            "LOG": str(self.log_path),
            "LC_ALL": "C.UTF-8",
        }
        for name, text in SANDBOX_FILES.items():
            (home / name).parent.mkdir(exist_ok=True)
            (home / name).write_text(text)
        (home / "bin/jot").chmod(0o755)
        for name in SANDBOX_PROGRAMS:
            (home / "bin" / name).symlink_to(shutil.which(name))

    def run_script(self, shell, script):
        """Return the commands that the stub logs."""
        self.log_path.write_text("")
        subprocess.run(
            [shutil.which(shell), "-c", script],
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SCRIPT_TIMEOUT_SECONDS,
        )
        (self.home / "s.sh").unlink(missing_ok=True)
        return set(self.log_path.read_text(errors="replace").split(RECORD_SEPARATOR)[:-1])

    def predict_commands(self, script):
        analysis = Workspace(self.home).analyze_call(
            script, cwd=str(self.cwd), project_dir=self.cwd, env=self.env
        )
        predictions = set()
        for effect in analysis.effects:
            assert effect.kind not in (EffectKind.UNKNOWN_CODE, EffectKind.UNKNOWN_LIMIT), script
            if effect.kind is not EffectKind.RUN:
                continue
            argv = effect.command.argv
            if not is_concrete(effect.command.cwd):  # There, a glob stays unexpanded.
                argv = [UNKNOWN if re.search("[*?]", word) else word for word in argv]
            predictions.add(analysis.facts.symbols.concretize(WORD_SEPARATOR.join(argv)))
        return predictions


def matches_prediction(command, prediction):
    """A symbol in `prediction` matches any text, and any number of words."""
    literals = re.split(f"{WORD_SEPARATOR}?{SYMBOL_PATTERN.pattern}{WORD_SEPARATOR}?", prediction)
    return re.fullmatch(".*".join(map(re.escape, literals)), command, re.DOTALL)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_every_command_of_a_real_shell_is_predicted(tmp_path, shell):
    has_bash_5 = subprocess.run(["bash", "-c", "((BASH_VERSINFO > 4))"]).returncode == 0
    if not shutil.which(shell) or not has_bash_5:
        pytest.skip(f"needs {shell}, and bash 5")
    sandbox = Sandbox(tmp_path)
    command_count = 0
    exact_count = 0
    missed = []
    for seed in SEEDS:
        script = generate_script(seed, shell)
        predictions = sandbox.predict_commands(script)
        commands = sandbox.run_script(shell, script)
        command_count += len(commands)
        exact_count += len(commands & predictions)
        symbolic_predictions = [text for text in predictions if not is_concrete(text)]
        for command in commands - predictions:
            if not any(matches_prediction(command, text) for text in symbolic_predictions):
                missed.append((seed, command))
    exact_ratio = exact_count / command_count
    print(f"\n{shell}: {len(SEEDS)} scripts, {command_count} commands, {exact_ratio:.1%} exact")
    assert not missed, generate_script(missed[0][0], shell)
    assert command_count > 2 * len(SEEDS)
    assert exact_ratio >= MIN_EXACT_RATIO
