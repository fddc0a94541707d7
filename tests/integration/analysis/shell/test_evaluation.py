"""The arguments that analysis predicts for each invocation of the program `p`. `…` is unknown."""

import pytest

from callfence.model.effect_kinds import WRITE_KINDS, EffectKind
from callfence.model.symbols import ANY_NUMBER, GENERATED, format_symbolic, is_concrete

EXPANSION_CASES = [
    ("p 'a b' \"c\"d\\ e $'\\x41\\n' ''", "a b|cd e|A\n|"),
    ("x=one; p $\\\nx $x\\\ny a\\\nb", "one|ab"),
    ("x=a/b.tar.gz; p ${x#*/} ${x##*.} ${x%.*} ${x%%.*} ${#x}", "b.tar.gz|gz|a/b.tar|a/b|10"),
    (
        "x=banana; p ${x/an/_} ${x//an/_} ${x/#b/B} ${x/%a} ${x//[^a]}",
        "b_ana|b__a|Banana|banan|aaa",
    ),
    ("x=abc; p ${x:1} ${x: -1} ${x:0:-1} ${x: -9} ${x^} ${x^^}", "bc|c|ab|Abc|ABC"),
    ("e=; p ${e:-a} ${e-b} ${u-c} ${e:+d} ${e+e} ${u:=f} $u", "a|c|e|f|f"),
    ("x=abc; p ${x//[[:alpha:]]/_} ${x/b/&&}", "…|…"),
    ('a=(x "y z"); a+=(w); p "${a[@]}" ${#a[@]} "${a[*]}" "${a[-1]}"', "x|y z|w|3|x y z w|w"),
    ('set -- a "b c" d; shift; p "$@" $# "${@: -1}"', "b c|d|2|d"),
    ("p a{b,c{d,e}} {1..3} {08..10} {a} {1..999}", "ab|acd|ace|1|2|3|08|09|10|{a}|#"),
    ("p ~ ~/a '~x' of=~/b ~root", "~|~/a|~x|of=~/b|/root"),
    ("p src/*.py '*.md' *.none", "src/app.py|src/util.py|*.md|*.none"),
    ('p "$OUT"/x', "/x"),
    ('source none.sh; p "$OUT"/x', "…/x"),
    ('eval "$(tool init)"; p "$OUT"', "…"),
    ('p "${OUT:?}"/x', "/tmp/#/x"),
    ('p $(echo a) "`echo b`" $(dirname /c/d) $(pwd) $(<README.md)', "a|b|/c|~/app|#|shop"),
    ("p $(tool) $((1 + 2)) $$", "…|#|#"),
]
SCOPE_CASES = [
    ("x=a; x=b p $x; p $x", ["a"]),
    ("x=; x=${x:=a}b true; p $x", ["a"]),
    ("x=a; (x=b); x=c & p $x", ["a"]),
    ("x=a; coproc x=b; p $x", ["a"]),
    ("x=a; f() { local x=b; g; }; g() { p $x; }; f; p $x", ["b", "a"]),
    ("x=a; f() { local x=b y=$x; local x; p $x $y; }; f", ["b|a"]),
    ("x=a; export y=b; sh -c 'p $x $y $1' sh c", ["b|c"]),
    ("cd src; (cd ..); p $PWD; cd - ; p $PWD", ["~/app/src", "~/app"]),
    ("cd none; p $PWD", ["~/app/none", "~/app"]),
    ("set -e; cd none; p $PWD", ["~/app/none"]),
    ("set -e; cd none && tool; p $PWD", ["~/app/none", "~/app"]),
    ("IFS=: read a b <<< 1:2:3; p $a $b", ["1|2:3"]),
    ("read a <<< 'r\\m'; p $a", ["rm"]),
    ("exec 3<<E\na\nb\nE\nread -u 3 x; read y <&3; p $x $y", ["a|b"]),
]
BRANCH_CASES = [
    ("if tool; then x=a; else x=b; fi; p $x", ["a", "b"]),
    ("x=a; [ $x = a ] && p yes || p no", ["yes", "no"]),
    ("x=a; if [ $x = b ]; then p dead; fi", []),
    ("[[ ab == a* && a != '*' ]] || p dead", []),
    ("case b in a) p a;; b) p b;& c) p c;; *) p d;; esac", ["b", "c"]),
    ("case ab in a*) p 1;;& c) p 2;; *b) p 3;; esac", ["1", "3"]),
    ("case $(tool) in a) p a;; *) p b;; esac", ["a", "b"]),
    ("for i in a b; do for j in 1 2; do p $i$j; continue 2; done; p dead; done", ["a1", "b1"]),
    ("printf 'a\\nb\\n' | while read x; do p $x; done", ["a", "b"]),
    ('while read x; do p "$x"; done < <(echo a)', ["a"]),
    ('for i in "$(tool)/a"; do x=b; done; p $x', ["b"]),
    ("p $([ a = b ] || echo c)", ["c"]),
    ("while :; do x=a; tool && break; done; p $x", ["a"]),
    ("f() { return; p dead; }; f; exit; p dead", []),
]
# Each of these can run `p live` in a real shell.
REACHABLE_COMMANDS = [
    "break; continue; return; p live",
    "f() { break; p live; }; for i in a; do f; done",
    "for i in a; do (break; p live); done",
    "coproc exit; p live",
    "true || p live",
    "mkdir lock && exit; p live",
    "if mkdir lock; then exit; fi; p live",
    "mkdir a || x=live; p $x",
    "x=$(tool) || y=live; p $y",
    ": ${SET_IN_A_PROFILE:?}; p live",
    "set -u; [[ $# -gt 0 && $1 == a ]]; p live",
    "while [ a = b ]; do :; done && p live",
    "until [ a = b ] || [ a = c ]; do p live; done",
    "[[ a == @(a|b) ]] && p live",
    "[[ a == '*' ]] || p live",
    "case a in [[:alpha:]]) p live;; esac",
    "case a in [^b]) p live;; esac",
    "shopt -s nocasematch; [[ a == A ]] && p live",
    "[[ 010 -eq 8 ]] && p live",
    'x=$(tool); [ -z "${x:+set}" ] && p live',
    "[ a = a ] > none/file || p live",
    "set -- $(tool); [ $# = 1 ] || p live",
    "set -- live; shift 2; p $1",
    "x=live; for i in $(tool); do x=other; done; p $x",
    "x=a; for i in $(tool); do p $x; x=live; done",
    "printf '%s\\n' 1 2 3 4 5 live | while read x && tool; do p $x; done",
    "x=a; f() { p $x; x=live; f; }; f",
    "x=live; local x=other; p $x",
    "alias p=echo; p live",
    "p() { :; }; unset p; p live",
    "p() { :; } | cat; p live",
    "(trap exit INT; trap 'p live' EXIT)",
    "export() { :; }; export x=$(p live)",
    "echo 'p live' | sh 3</dev/null",
    "x='a[$(p live)]'; ((x))",
    "x='$(p live)'; : ${x@P}",
    "printf -v 'a[$(p live)]' x",
    "x=>(p live)",
    "{ (p live) }",
    "if (tool) then (p live) fi",
    ": ${x:-<(p live)}",
    ": ${a['$(p live)']}",
    "f() { local x=live; trap 'p $x' RETURN; }; f",
    "while true; do tool; done; p live",
    "p live\nif",
    "cat <<END\nE\\\nND\np live",
]
# The argument of the last `p` depends on a feature that the interpreter does not model.
UNTRACKED_VALUES = [
    "declare -n r=x; x=a; r=b; p $x",
    "declare -u x; x=a; p $x",
    "a=([5]=x); p ${a[5]}",
    "a=(x y); read 'a[0]'; p $a",
    "a=($(tool)); p ${a[2]}",
    "f() { p $2; }; f $(tool) b",
    "tool | { read a; read b; p $b; }",
    "a=1 b=1 c=1 d=1 e=1; while tool; do a=$b b=$c c=$d d=$e e=2; done; p $a",
    "pushd src; pushd; p $PWD",
    'p "$(tool && exit; echo a)"',
]
INDIRECT_COMMANDS = [
    "bash -c 'p live'",
    "echo 'p live' | sh",
    "sh <<< 'p live'",
    "bash /dev/fd/3 3<<E\np live\nE",
    "source <(echo p live)",
    "echo 'p live' > >(sh)",
    "eval 'p' live",
    "trap 'p live' EXIT",
    "alias a=p\na live",
    "f() { p $1; }; export -f f; echo live | xargs bash -c 'f $0'",
    "echo 'p $1' > new.sh; sh new.sh live",
    "cat <<E; p live\ntext\nE",
    "cat <<E 2>&1 | sh\np live\nE",
    "cat <<-E\n\t`p live`\n\tE",
    "cat <<A <<B\nA\n$(p live)\nB",
    'x="$(cat <<E\n) $(p live)\nE\n)"',
    "echo `echo``p live`",
    "\\p li\\\nve",
]
MENTIONS = ["echo p live", "# p live", "cat <<'E'\n$(p live)\nE", "echo '$(p live)'", "f() { p; }"]
# The expected arguments under bash, then under zsh.
DIALECT_CASES = [
    ("x='a b'; p $x", ["a|b", "a b"]),
    ("x='a b'; p ${=x}", ["a|b"]),
    ("a=(x y); p ${a[1]}", ["y", "x"]),
    ("a=(x y); p $a", ["x", "x|y"]),
    ("x=a; echo b | read x; p $x", ["a", "b"]),
    ("p ${u:-a b}", ["a|b", "a b"]),
    ("x='*.md'; p $x", ["README.md|notes.md", "*.md"]),
    ('a=(x y); IFS=:; p "$(cat <<< ${a[@]})"', ["x y", "x:y"]),
    ("p =git", ["=git", "/usr/bin/git"]),
    ("x=a/b; p ${x:h}", ["a/b", "a"]),
    ("p **/index.js", ["**/index.js", "node_modules/left/index.js"]),
    ("noglob p a; repeat 2 p b", ["a", "b"]),
]
SYNTAX_ERRORS = [
    "p 'a",
    'p "a',
    "p $(a",
    "p `a",
    "p ${a",
    "if a; then p",
    "p )",
    "( p ;; a )",
    "p; fi",
    "p |",
    "f()",
    "!",
]


def list_argument_vectors(workspace, script):
    effects = workspace.analyze_call(script).effects
    commands = [effect.command for effect in effects if effect.kind is EffectKind.RUN]
    return [command.argv[1:] for command in commands if command.argv[0] == "p"]


def list_invocations(workspace, script):
    """Return each distinct invocation, with `|` between arguments and `#` for a generated name."""
    invocations = []
    for arguments in list_argument_vectors(workspace, script):
        words = "|".join(arguments).replace(ANY_NUMBER, GENERATED)
        text = format_symbolic(words.replace(GENERATED, "#"))
        invocations.append(text.replace(str(workspace.home), "~"))
    return list(dict.fromkeys(invocations))


@pytest.mark.parametrize(("script", "expected"), EXPANSION_CASES)
def test_words_expand_as_in_bash(shared_workspace, script, expected):
    assert list_invocations(shared_workspace, script)[0] == expected


@pytest.mark.parametrize(("script", "expected"), SCOPE_CASES + BRANCH_CASES + DIALECT_CASES)
def test_exactly_the_possible_invocations_are_reported(shared_workspace, script, expected):
    assert list_invocations(shared_workspace, script) == expected


@pytest.mark.parametrize("script", REACHABLE_COMMANDS + INDIRECT_COMMANDS)
def test_a_command_that_may_run_is_reported(shared_workspace, script):
    assert "live" in list_invocations(shared_workspace, script)


@pytest.mark.parametrize("script", UNTRACKED_VALUES)
def test_an_untracked_value_is_unknown(shared_workspace, script):
    assert "…" in list_invocations(shared_workspace, script)


@pytest.mark.parametrize("script", MENTIONS)
def test_a_mention_runs_nothing(shared_workspace, script):
    assert list_invocations(shared_workspace, script) == []


@pytest.mark.parametrize("script", SYNTAX_ERRORS)
def test_a_syntax_error_is_reported(shared_workspace, script):
    effects = shared_workspace.analyze_call(script).effects
    assert EffectKind.UNKNOWN_CODE in [effect.kind for effect in effects]


@pytest.mark.parametrize("code_point", [0x3FFFF, 0x40000, 0x40001, 0x40002, 0xDFFFF])
@pytest.mark.parametrize(
    "template",
    [
        "p {literal}",
        "p $'{escape}'",
        "x='{literal}'; p $x",
        "x=$'{escape}'; eval p $x",
        "p \"$(printf '{escape}')\"",
    ],
)
def test_a_reserved_code_point_stays_concrete_text(shared_workspace, template, code_point):
    script = template.format(literal=chr(code_point), escape=f"\\U{code_point:08x}")
    [(argument,)] = list_argument_vectors(shared_workspace, script)
    assert is_concrete(argument)
    assert argument.encode(errors="surrogateescape") == chr(code_point).encode()


def test_a_shell_option_cannot_clear_the_record_of_unknown_code(shared_workspace):
    script = 'source none.sh; set +o unseen; p "$OUT"'
    assert list_invocations(shared_workspace, script) == ["…"]


def test_output_to_an_input_descriptor_writes_no_file(shared_workspace):
    effects = shared_workspace.analyze_call("exec 3<README.md; echo a >&3").effects
    assert not [effect for effect in effects if effect.kind in WRITE_KINDS]
