"""Fuzz one stage. No generated input is run, and no undocumented exception may escape.

python fuzz/targets.py shell --seconds 600
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from mutation_loop import run_target

from callfence.analysis.analyzer import analyze
from callfence.analysis.specs.catalog import load_catalog
from callfence.analysis.specs.command_line import format_normal_form, parse_command_line
from callfence.analysis.specs.compiler import SpecError, compile_programs, serialize_catalog
from callfence.analysis.specs.schema import ProgramSpec
from callfence.model.app_paths import AppPaths
from callfence.model.effect_kinds import EffectKind
from callfence.model.operations import RunShell
from callfence.model.patches import BEGIN_MARKER, PatchSyntaxError, parse_patch
from callfence.model.rules import Layer, MatchKey, Rule, Tier
from callfence.model.tool_call import SHELL_POLICY_NAME, ToolCall, ToolLabel
from callfence.policy.conditions.registry import CONDITIONS
from callfence.policy.lock.compiled_rules import apply_lock
from callfence.policy.sentences.parser import parse_sentence
from callfence.policy.sources import LockSource, ParsedPolicyFile, PolicySource
from callfence.storage.resources import PACKAGE_DIR, load_resource

HOME = tempfile.TemporaryDirectory()
SYNTAX = r"""
    if␣a;then␣ ;else␣ ;fi for␣x␣in␣ while␣ until␣ ;do␣ ;done case␣$x␣in␣ *) ;; ;& ;esac f(){␣ ;} f␣
    $( $(( )) ${x ${#x} ${a[ ${!x} [@] :- := ## // :1:2 $x $@ "$@" $1 x= a=( IFS= $' \x41 {a,b}
    {1..3} <<E <<'E' <<-E <<< <( >( 2>&1 && || [[␣ ␣]] -eq eval␣ sh␣-c␣ |sh local␣ declare␣ export␣
    read␣ set␣ shift␣ cd␣ trap␣ alias␣ source␣ exec␣ printf␣ echo␣ cat␣ unset␣ break return␣ let␣
"""
SHELL = [word.replace("␣", " ") for word in SYNTAX.split()]
PROGRAMS = sorted(load_catalog())
VOCABULARY = sorted(set(re.findall(r"[a-z]+", str(load_resource("vocabulary")))))
GRAMMAR = "never don't always only unless except without not or and to in the any use run ` , ."
PATCH_LINES = (
    *(f"\n*** {action} File: " for action in ("Add", "Delete", "Update")),
    *("\n*** Move to: ", "\n*** End of File", "\n*** End Patch", f"\n{BEGIN_MARKER}"),
    *("\n@@", "\n+", "\n-", "\n ", "\n", "\r", "\u2028", "\x85", "a.py", "../"),
)
# Values of the wrong type, and strings in the syntax of one field or another.
SCALARS = (None, True, False, 0, 1, -1, 1.5, 10**30, "", " ", "a", "b", "\ud800")
VALUE_SYNTAX = [*"*|!=:-/.~()[]{}\\ ", " -", " --", "**", "1:", "-f|--force", "09:00-17:00", "a "]
LOCK_KEYS = ("match", "unless", "question", "call", "input", "time", "branch", "files")
CONDITION_VALUES = sorted({choice for item in CONDITIONS.values() for choice in item.choices})
SPEC_NAMES = ("a", "b", "a b", "a b c", "b a", "", " ", "a ")
MAX_DOCUMENT_DEPTH = 4


def decode_input(raw: bytes, common: list[str], rare: list[str]) -> str:
    """ASCII stands for itself, another byte for a common word, and a pair for a rare one."""
    text = []
    rest = iter(raw)
    for byte in rest:
        if byte >= 224:
            text.append(rare[((byte - 224) * 256 + next(rest, 0)) % len(rare)] + " ")
        else:
            text.append(common[(byte - 128) % len(common)] if byte >= 128 else chr(byte))
    return "".join(text)


def fuzz_shell(raw: bytes) -> None:
    call = ToolCall(
        operations=(RunShell(decode_input(raw, SHELL, PROGRAMS)),),
        label=ToolLabel(SHELL_POLICY_NAME),
        cwd=HOME.name,
        project_dir=HOME.name,
        app_paths=AppPaths.from_home(HOME.name),
    )
    analyze(call)


def fuzz_options(raw: bytes) -> None:
    name = PROGRAMS[int.from_bytes(raw[:2]) % len(PROGRAMS)]
    flags = [f" {flag}" for flag in load_catalog()[name].options] + [" --", " -", "="]
    argv = f"{name} {decode_input(raw[2:], flags, PROGRAMS)}".split(" ")
    format_normal_form(parse_command_line(argv), argv)


def fuzz_sentences(raw: bytes) -> None:
    text = decode_input(raw, [f"{word} " for word in GRAMMAR.split()], VOCABULARY)
    tier = Tier.ALLOW if len(raw) % 3 == 0 else Tier.HARD_DENY
    assert parse_sentence(Rule(id="fuzz", tier=tier, text=text), {})


def fuzz_patch(raw: bytes) -> None:
    text = BEGIN_MARKER + decode_input(raw, list(PATCH_LINES), PROGRAMS)
    with suppress(PatchSyntaxError):
        assert all(change.path for change in parse_patch(text))


def decode_value(stream: Iterator[int], words: list[str], depth: int = 0) -> Any:
    """Return a JSON value. Its keys, and some of its strings, come from `words`."""
    size, kind = divmod(next(stream, 0), 8)
    if kind == 0 or depth == MAX_DOCUMENT_DEPTH:
        return SCALARS[size % len(SCALARS)]
    if kind == 1:
        return [decode_value(stream, words, depth + 1) for _ in range(size % 3)]
    if kind == 2:
        keys = [decode_value(stream, words, depth + 1) for _ in range(size % 3)]
        return {str(key): decode_value(stream, words, depth + 1) for key in keys}
    if kind < 5:
        return words[next(stream, 0) % len(words)]
    return decode_input(bytes(next(stream, 0) for _ in range(size % 8)), VALUE_SYNTAX, words)


def fuzz_lock(raw: bytes) -> None:
    """Change one part of a valid lock, since random text would not get past the JSON parser."""
    match = {"effect": "run"}
    rule = {"match": match}
    example = {"call": "a"}
    translation = {"rules": [rule], "stops": ["a"], "passes": ["b"]}
    if len(raw) % 2:
        translation["stops"] = [example]
    entry = {"tier": "ask", "text": "a", "translation": translation}
    document = {"version": 1, "sentences": [entry]}
    tables = [
        (match, list(MatchKey)),
        (rule, LOCK_KEYS),
        (example, LOCK_KEYS),
        (translation, [*translation, "remainder", "unenforceable", "instead", "phrases"]),
        (entry, [*entry, "terms"]),
        (document, list(document)),
    ]
    stream = iter(raw)
    for selector in stream:
        table, keys = tables[selector % len(tables)] if selector >= 128 else tables[0]
        key = keys[next(stream, 0) % len(keys)]
        table[key] = decode_value(stream, [*LOCK_KEYS, *MatchKey, *CONDITION_VALUES])
    file = ParsedPolicyFile(PolicySource(Layer.USER, "/callfence.toml"), {})
    file.rules.append(Rule(id="fuzz", tier=Tier.ASK, text="a", judge_question="a"))
    apply_lock(file, LockSource("/callfence.lock", json.dumps(document)))
    assert file.rules


def fuzz_specs(raw: bytes) -> None:
    tables: dict[str, dict[str, Any]] = {}
    keys = list(ProgramSpec.model_fields)
    stream = iter(raw)
    for selector in stream:
        table = tables.setdefault(SPEC_NAMES[selector % len(SPEC_NAMES)], {})
        key = keys[next(stream, 0) % len(keys)]
        table[key] = decode_value(stream, [*SPEC_NAMES, *EffectKind, "secret"])
    with suppress(SpecError):
        serialize_catalog(compile_programs({"fuzz.toml": tables}), {})


TARGETS = {
    "shell": fuzz_shell,
    "options": fuzz_options,
    "sentences": fuzz_sentences,
    "patch": fuzz_patch,
    "lock": fuzz_lock,
    "specs": fuzz_specs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--replay", type=bytes.fromhex, help="run one input, given in hexadecimal")
    args = parser.parse_args()
    if args.replay is not None:
        TARGETS[args.target](args.replay)
    elif run_target(TARGETS[args.target], PACKAGE_DIR, args.seconds, args.seed):
        sys.exit(1)


if __name__ == "__main__":
    main()
