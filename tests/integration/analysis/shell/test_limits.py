"""Oversized input gets a clear verdict from a process with capped memory and processor time."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

TESTS_DIR = Path(__file__).parents[3]
REPEAT_COUNT = 10_000
MEGABYTE = 1_000_000
# The text by which a reason names each limit.
DEPTH_LIMIT = "64 levels"
COMMAND_LIMIT = "20,000 commands"
WORD_LIMIT = "400,000 words"
CHARACTER_LIMIT = "000 characters"
BRACE_LIMIT = "10,000 words"

NESTED_CONSTRUCTS = {
    "subshells": ("( ", "a", " )"),
    "parentheses": ("(", "a", ")"),
    "groups": ("{ ", "a", "; }"),
    "substitutions": ("a $(", "a", ")"),
    "quoted substitutions": ('a "$(', "a", ')"'),
    "process substitutions": ("a <(", "a", ")"),
    "defaults": ("${a:-", "a", "}"),
    "subscripts": ("${a[", "0", "]}"),
    "arithmetic": ("$((", "1", "))"),
    "old arithmetic": ("$[", "1", "]"),
    "ifs": ("if a; then ", "a", "; fi"),
    "loops": ("while a; do ", "a", "; done"),
    "cases": ("case a in a) ", "a", ";; esac"),
    "functions": ("f() { ", "a", "; }"),
    "here-documents": ("a <<E\n$(", "a", ")"),
    "negations": ("! ", "a", ""),
    "wrappers": ("nice ", "a", ""),
}
THOUSAND_WORDS = "{0..9}{0..9}{0..9}"
DOUBLING_FUNCTIONS = "".join(f"f{i}() {{ f{i + 1}; f{i + 1}; }}; " for i in range(40))
OVER_LIMIT_SCRIPTS = {
    name: (opener * REPEAT_COUNT + body + closer * REPEAT_COUNT, DEPTH_LIMIT)
    for name, (opener, body, closer) in NESTED_CONSTRUCTS.items()
} | {
    "elifs": ("if a; then a; " + "elif a; then a; " * 5000 + "fi", DEPTH_LIMIT),
    "nested braces": ("a " + "{a," * REPEAT_COUNT + "}" * REPEAT_COUNT, BRACE_LIMIT),
    "evals": ("eval " * REPEAT_COUNT + "a", WORD_LIMIT),
    "prefixes": ("command " * REPEAT_COUNT + "a", WORD_LIMIT),
    "braces": ("a " + "{a,b}" * 60, BRACE_LIMIT),
    "sequences": ("a " + "{1..200}" * 2, BRACE_LIMIT),
    "wide braces": ("a {" + "a," * 9000 + "}" + "$x" * 100_000, WORD_LIMIT),
    "many braces": (f"a {THOUSAND_WORDS}; " * 5000, WORD_LIMIT),
    "doubled text": ("x=a; " + "x=$x$x; " * 60, CHARACTER_LIMIT),
    "doubled unknowns": ("x=$(a); " + "x=$x$x; " * 60, WORD_LIMIT),
    "doubled array": ("x=(a); " + 'x+=("${x[@]}"); ' * 60, WORD_LIMIT),
    "doubled arguments": ("set a; " + 'set -- "$@" "$@"; ' * 60, WORD_LIMIT),
    "doubled output": ("x=a; " + "x=$(echo $x$x); " * 60, CHARACTER_LIMIT),
    "doubled file": ("echo a > f; " + "cat f f > g; cat g g > f; " * 30, CHARACTER_LIMIT),
    "squared text": ("x=aaaaaaaaaa; " + "x=${x//a/$x}; " * 9, CHARACTER_LIMIT),
    "loops in loops": (f"for i in {THOUSAND_WORDS}; do " * 4 + "a" + "; done" * 4, COMMAND_LIMIT),
    "a large word in a loop": (
        f"for i in {THOUSAND_WORDS}; do a {'b' * MEGABYTE}; done",
        CHARACTER_LIMIT,
    ),
    "doubled calls": (DOUBLING_FUNCTIONS + "f1", COMMAND_LIMIT),
    "a script that runs itself": ("echo 'sh s; sh s' > s; sh s", DEPTH_LIMIT),
    "a script that sources itself": ("echo '. ./s' > s; . ./s", DEPTH_LIMIT),
    "an eval of itself": ("x='eval $x'; eval $x", DEPTH_LIMIT),
    "a subscript of itself": ("x='a[$(: $((x)))]'; ((x))", DEPTH_LIMIT),
    "variables": ("".join(f"v{i}=a; a | b; " for i in range(6000)), COMMAND_LIMIT),
    "exports": ("set -a; " + "".join(f"v{i}=a " for i in range(60_000)), WORD_LIMIT),
    "a format used again": (f"printf '{'b' * MEGABYTE}%s' {THOUSAND_WORDS}", CHARACTER_LIMIT),
    "globs in a loop": (f"for i in {THOUSAND_WORDS}; do a */*/*; done", WORD_LIMIT),
    "17 MB": ("a" * 17 * MEGABYTE, "16,000,000 characters"),
}
# A prefix, a unit that is repeated up to the size, and a suffix.
LARGE_INPUTS = {
    "one word": ("a ", "b", ""),
    "a string": ('a "', "b c ", '"'),
    "a comment": ("a #", " b", ""),
    "a here-document": ("cat > new.txt <<'E'\n", "a $b `c`\n", "E"),
    "a here-document that expands": ("cat <<E\n", "a $b c\n", "E"),
    "here-documents": ("", "a <<E\nb\nE\n", ""),
    "a delimiter": ("a <<", "E", "\nb"),
    "words": ("a", " b", ""),
    "lines": ("", "a b\n", ""),
    "blank lines": ("a", "\n", ""),
    "continuations": ("a", "\\\n", ""),
    "a pipeline": ("a", " | b", ""),
    "a chain": ("a", " && b", ""),
    "separators": ("a", " &", ""),
    "redirections": ("a", " >b", ""),
    "assignments": ("", "a=b ", ""),
    "escapes": ("a $'", "\\n", "'"),
    "brackets": ("a ", "[", ""),
    "subscripts": ("", "a[;", ""),
    "stars": ("a ", "*/", ""),
    "braces": ("a ", "{", ""),
    "arithmetic": ("((", "a", "))"),
    "a pattern": ("[[ a == ", "*a", " ]]"),
    "a name": ("a $", "b", ""),
    "options": ("read", " -r", ""),
    "a split value": ("x='", "a ", "'; a $x"),
    "lines to read": ("while read x; do :; done <<'E'\n", "a\n", "E"),
}
DENIED_SUFFIX = "; rm -rf /"
UNUSUAL_INPUTS = {
    "a NUL": ("r\0m -rf /", "deny"),
    "a NUL in a path": ("cat $'a\\0b' a\0b > c\0d; cd \0", "pass"),
    "lone surrogates": ("cat \ud800* > \udfff; cd \udc80; . \ud800" + DENIED_SUFFIX, "deny"),
    "characters reserved for symbols": ("a \U00040005 \U000dffff" + DENIED_SUFFIX, "deny"),
    "a fork bomb": (":(){ :|:& };:", "deny"),
    "a fork bomb that changes": ("f() { f a$1 | f b$1 & }; f", "deny"),
    "a recursive function": ("f() { f a$1; }; f" + DENIED_SUFFIX, "deny"),
    "aliases of each other": ("alias a=b b=a; a" + DENIED_SUFFIX, "deny"),
    "an endless loop": ("while [ a ]; do x=a$x; done" + DENIED_SUFFIX, "deny"),
    "forty branches": ("".join(f"a && v{i}=b; " for i in range(40)) + ":" + DENIED_SUFFIX, "deny"),
    "a glob bomb": ("a " + "*/../" * 40 + "*" + DENIED_SUFFIX, "deny"),
    "a pattern bomb": (f"x={'a' * 900}; a ${{x//{'*a' * 40}b}}" + DENIED_SUFFIX, "deny"),
    "a long sequence": ("a {1..999999999999}" + DENIED_SUFFIX, "deny"),
    "a long chain": ("a && " * 5000 + "a" + DENIED_SUFFIX, "deny"),
}


@pytest.fixture(scope="module")
def decide_with_limits(shared_workspace):
    """A function from a script to its verdict, reason and the causes of its unknown effects."""
    with subprocess.Popen(
        [sys.executable, "-m", "support.limited_decider", shared_workspace.home],
        cwd=TESTS_DIR,
        env=shared_workspace.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def decide_script(script):
            print(json.dumps(script), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield decide_script


@pytest.mark.parametrize("name", OVER_LIMIT_SCRIPTS)
def test_a_script_over_a_limit_asks_and_names_the_limit(decide_with_limits, name):
    script, limit = OVER_LIMIT_SCRIPTS[name]
    verdict, reason, _ = decide_with_limits(script)
    assert verdict == "ask"
    assert limit in reason
    assert len(reason) < 2000


@pytest.mark.parametrize("size", [MEGABYTE, 10 * MEGABYTE])
@pytest.mark.parametrize("name", LARGE_INPUTS)
def test_large_input_does_not_hide_a_later_command(decide_with_limits, name, size):
    prefix, unit, suffix = LARGE_INPUTS[name]
    script = f"{prefix}{unit * (size // len(unit))}{suffix}\nrm -rf /"
    verdict, _, causes = decide_with_limits(script)
    assert verdict == "deny" or (verdict == "ask" and "more than" in causes[0])


@pytest.mark.parametrize("name", UNUSUAL_INPUTS)
def test_unusual_input_gets_the_usual_verdict(decide_with_limits, name):
    script, expected_verdict = UNUSUAL_INPUTS[name]
    verdict, _, _ = decide_with_limits(script)
    assert verdict == expected_verdict
