"""Generate random shell scripts. They start only the stub `jot`, shells and three pure commands.

For a longer run: SHELL_SEEDS=1000:5000 pytest -s -k "real_shell or bashlex"
"""

import os
import random
import re
import shlex

SEEDS = range(*map(int, os.environ.get("SHELL_SEEDS", "0:150").split(":")))
MAX_RANDOM_DEPTH = 7  # deeper symbols take their first production
BASH_ONLY_MARKER = "¬"
NONTERMINAL = re.compile(r"«(?P<quote>'?)(?P<name>\w+)»")
PROLOGUE = "x=one y='two  words' z=a/b.c.d e= c=jot; a=(p 'q r' s); set -- m 'n o' p\n"
EPILOGUE = 'jot "$x" "$y" "$z" "${a[@]}" "$@"'
SCRIPT_TEMPLATE = PROLOGUE + "«statement»\n" * 4 + EPILOGUE

# `«name»` is one of the productions of `name`, and `«'name»` is the same as one quoted word. The
# first production of each nonterminal ends the recursion.
# fmt: off
GRAMMAR = {
    "var": ["x", "y", "z", "e", "u"],
    "name": ["«var»", "«var»", "1", "2", "4"],
    "text": ["a", "b.c", "one", "-f", "k=v", "d/e", "7", "a:b", "a,b", "é", "a#b", "%"],
    "pattern": ["*", "o*", "*.", "*/", ".*", "?", "[a-o]", "[!a]", "one", '"*"', "$x", "' '"],
    "parameter": [
        "$«name»", "${«name»}", "$«name»", "$@", "$*", "${#}", "${a[@]}", "${a[*]}", "${a[1]}",
        "${#a[@]}", "${a[-1]}", "${#«var»}", "${@:2}", "${a[@]:1:2}", "${z:1:3}", "${z: -2}",
        "${«name»:-«default»}", "${«name»-«default»}", "${«name»:+«default»}", "$PWD",
        "${«var»+«default»}", "${«var»:=«text»}", "${x:?}", "${a[@]%«pattern»}", "¬${a[@]/p/z}",
        "${«name»#«pattern»}", "${«name»##«pattern»}", "${«name»%«pattern»}", "¬$a",
        "${«name»%%«pattern»}", "¬${«var»/«pattern»/«text»}", "¬${«var»//«pattern»/_}",
        "¬${a[@]: -5}", "${z/#a/b}", "${z/%d}", "¬${«var»^^}", "¬${«var»^}", "¬${«var»,,}",
        "¬${!c}", "¬${x@Q}",
    ],
    "default": ["«text»", "$x", '"$y"', "a b", "", "${e:-z}"],
    "output": [
        "$(echo «text»)", "`echo «text»`", '$(echo "«parameter»")', "$(pwd)", "$(cat f.txt)",
        "$(printf '%s-' «word» «word»)", '$(dirname "/$z")', '$(basename "/$z")', "$(<f.txt)",
        "$(echo a; echo b)", "$(x=in; echo $x)", "$(case a in a) echo b;; esac)",
        "$(«test» && echo a)",
    ],
    "piece": [
        "«text»", "«parameter»", '"«parameter»"', '"«parameter»"', '"a «parameter» b"', "''",
        "«output»", '"«output»"', "'$x *'", "\\ ", "\\$", "$'a\\tb\\x41\\101'", '"\\"\\a"',
        "a\\\nb", '"a\\\nb"', "$'\\''",
    ],
    "word": [
        "«text»", "«piece»", "«piece»", "«piece»", '«piece»""«piece»', "«piece»-«piece»",
        "¬{a,b}«piece»", "a{1..3}", "{a,{b,c}d}{1,2}", "{08..10}", "¬{c..a}", "¬{a,}", "{a}", "~",
        "~/a", '"~"', "*.txt", "d/*", "¬*.none", "[fg].t?t", "*/*.md", '"*".txt',
    ],
    "words": ["«word»", "«word» «word»", "«word» \\\n «word»"],
    "value": ["«text»", "«piece»", '«piece»""«piece»', "'a b'", "~/a", "¬'*.txt'", "", "a:~/b"],
    "test": [
        '[ "$«name»" = one ]', '[ -z "$«name»" ]', '[ -n "$«name»" ]', "[ -f f.txt ]", "true",
        "[[ $«name» == «pattern» ]]", "[[ -d d && $x != one ]]", "[ $# -gt 2 ]", "false",
        "! «test»", "«test» && «test»", "«test» || «test»", "[ -e none ]", "(( $# > 1 ))",
        "¬[[ $x == @(one|a) ]]", "[[ $x == [[:alpha:]]* ]]", "cd none 2>&-", "e=$(false)",
    ],
    "change": [
        "«var»=«value»", "«var»=«value»", "«var»+=«value»", "export «var»=«value»", "unset y",
        "a=(«words»)", "a+=(«words»)", "¬a[1]=«value»", "¬a=«value»", "set -- «words»", "¬shift",
        "¬declare x=«value» y=$x", "IFS=:", "IFS=', '", "unset IFS", "printf -v x %s «word»",
        'read x y <<< "«parameter»"', "IFS=: read -r x y <<< a:b:«text»", "read -r z < f.txt",
        '¬read -ra a <<< "$y"', "¬mapfile -t a < f.txt", "cd d; jot *; cd ..", "¬set -f",
        "¬shopt -s nullglob", "¬shopt -s dotglob", "echo a | read x", "¬local x=b",
    ],
    "call": [
        "jot «words»", 'jot «words» "$x"', "$c «words»", "¬jot of=~/a", "command jot «words»",
        "j\\ot $y",
    ],
    "jump": ["break", "continue", "break 2", "continue 2"],
    "code": ["«call»", "«call»", "«change»; «call»", "«statement»", "«statement»\n«call»"],
    "statement": [
        "«call»", "«call»", "«call»", "«change»", "«change»", "«change»", "«change»",
        "x=«value» «call»", "x=«value» eval 'jot $x'", "( «code» )", "{ «code»; }",
        "«test» && «call»", "«test» || «change»", "«call» | «call»", "«call» # a 'comment\n:",
        "if «test»; then «code»\nfi", "if «test»; then «code»\nelse «code»\nfi",
        "if «test»\nthen «call»; elif «test»; then «change»; else «call»; fi",
        "(«test» && exit; «call»)", "¬(break; return; «call»)", "«call» & wait",
        'case "«parameter»" in «pattern») «code»\n;; a|«pattern») «code»\n;; esac',
        "case $x in («pattern») «change»;& b) «call»;; *) «call»; esac",
        "¬case $x in «pattern») «change»;;& o*) «call»;; esac",
        'for i in «words»; do jot "$i"; «code»\ndone', 'for i; do jot "$i"; done',
        "for i in 1 2; do for j in a b; do «test» && «jump»; x+=$j; done; x+=$i; done",
        'while [ $# -gt 0 ]; do jot "$1"; shift; done', "while :; do «change»; break; done",
        "until [ $# = 0 ] || { «test»; }; do shift; «call»; done",
        'while read -r x; do jot "$x"; done < f.txt', "cat f.txt | while read x; do «call»; done",
        'while read y; do jot "$y"; done < <(echo a; echo b)',
        'while read -r y <&3; do jot "$y"; done 3< f.txt',
        "f() { local x=«value»; «call»; «change»; }; f «words»", 'g() { jot "$@"; }; g «words»',
        "function h { «test» && return 1; «change»; }; h «word» || «call»", "eval «'code»",
        'eval "jot \\$x «text»"', "¬bash -c «'code» name «words»",
        "export x; sh -c 'jot \"$x\" \"$y\" \"$1\"' sh «word»", "¬echo «'call» | bash",
        "printf '%s\\n' 'jot a' \"jot «text»\" | sh", "¬bash <<< «'code»",
        ". ~/work/lib.sh «words»",
        "source <(printf %s «'code»)", "¬bash <(echo «'call»)", "cat <(«call») >/dev/null",
        "printf %s «'call» > ~/s.sh; . ~/s.sh", "(trap «'call» EXIT; «change»)",
        "¬k() { «call»; }; export -f k; bash -c 'k a'", "¬«document»\n:", "«data»\n:",
    ],
    "document": [
        "bash <<'E'\n«call»\nE", "bash <<E\njot $c \\$x '`echo a`'\nE", "bash <<-E\n\tjot a\n\tE",
        "cat <<'E' | bash\n«call»\nE", 'bash <<"E" 2>&1 | cat\n«call»\nE',
    ],
    "data": [
        "cat <<E; «call»\njot no\nE", "cat <<E 2>&1 | jot a\n`jot $x` $(jot b)\nE",
        "cat <<\\E && jot a\n$(jot no)\nE", "cat <<A <<B\n$(jot a)\nA\n$(jot b)\nB",
        "x=$(cat <<E\na) $z\nE\n)", "read x <<E\n$z\\\nE\nE",
    ],
}
# fmt: on


def generate_script(seed, shell, template=SCRIPT_TEMPLATE):
    """Expand `template` with the productions that `shell` supports."""
    generator = random.Random(seed)

    def expand_template(text, depth):
        return NONTERMINAL.sub(lambda match: expand_nonterminal(match, depth), text)

    def expand_nonterminal(match, depth):
        productions = [
            production
            for production in GRAMMAR[match["name"]]
            if shell == "bash" or not production.startswith(BASH_ONLY_MARKER)
        ]
        production = generator.choice(productions) if depth < MAX_RANDOM_DEPTH else productions[0]
        text = expand_template(production.removeprefix(BASH_ONLY_MARKER), depth + 1)
        return shlex.quote(text) if match["quote"] else text

    return expand_template(template, 0)
