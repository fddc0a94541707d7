"""Finds every span that may be secret, by its format or by the text that surrounds it."""

from collections.abc import Iterator

from callfence.secrets.definitions import compile_regex, load_definitions
from callfence.secrets.formats import MIN_TOKEN_LENGTH, Span, find_format_matches
from callfence.secrets.names import is_secret_name

LOWERCASE_WORD = r"[a-z_.-]*"
QUOTED_STRING = r"""(?:"[^"]*+"|'[^']*+')"""
COMMAND_ARGUMENTS = rf"(?=\s)(?:{QUOTED_STRING}|\\\n|[^\n;|&])*+"
SETTER_OPERAND = (
    r"""(?:(?P<name>(?P<quote>["'])?(?:--[\w-]++=)?\w[\w.-]*+)=)?"""
    rf"""(?P<value>(?(quote)(?:(?!(?P=quote)).)*+|(?:{QUOTED_STRING}|\\.|[^\s\\])++))(?(quote).?)"""
)
# One shell word or quoted string. A quote before a space closes a string that began earlier.
VALUE = r"""(?sx) \\"(?:[^\\]|\\[^"])*+(?:\\")?
    | (?: \$?'(?!\s)[^']*+'? | "(?!\s)(?:[^"\\]|\\.)*+"? )
      (?: \w | \\'(?:'[^']*+')? | '[^\s']++' | "[^\s"]++" )*+
    | (?: \\[^"] | [^\s"'\\;&|] | ["'](?=\w) )++"""
# A variable reference, an unknown value, an authentication scheme or an earlier redaction.
NON_SECRET_VALUE = r'"?(?:\$\{?[A-Z_][A-Z0-9_]*\}?|…)"?|Bearer|Basic|\[redacted\]'

# Group 1 is a name, and the empty group 2 marks the start of its value.
NAMED_VALUE_PREFIXES = (
    # NAME=x, "name": x
    r"""(?<![\w.-])([\w.-]++)(?:\\?["'])?\]?[ \t]*+(?:=>|:=|=(?!=)|:(?!//))[ \t]*+()""",
    # --name x, config set name x
    r"(?:(?<![\w-])(?=--?\w)|\b(?:set|setenv|config|ENV)[ \t]++(?:--?\w++[ \t]++)?)"
    r"""(?=([\w./:@-]{1,200}+)["']?[ \t,]++()(?!-))""",
)
# Group 1 is the key. Group 2 is its value: a block scalar, or the rest of the line.
YAML_ENTRY = r"(?m)^[ \t-]*+([\w.-]++): ++([|>][+-]?(?:\n[ \t]++[^\s:]++$)++|[^\n]++)"
# A secret starts where one of these ends: SQL's password clauses, a bearer token, a URL parameter.
SECRET_PREFIXES = (
    r"(?i)\b(?:identified\s+(?:with\s+\w+\s+)?by\s+|password\s+(?=\\?['\"])|bearer\s+(?=\S{8}))",
    r"(?i)[?&;](?:key|sig|code|pwd|(?:x-\w+-)?signature)=",
)
# Group 1 is a secret: an HTTP header's value, or an XML element's text.
SECRET_CONTAINERS = (
    r"(?i)\b(?:authorization|cookie)\\?[\"']?:[ \t]*+\\?[\"']?+(?:(?:bearer|basic|token) +)?"
    r"((?:=\\?\"[^\"\n]*+\"|[^\n\"'\\ ]| (?!-|\w+://))++)",
    r"(?i)<(?:password|passphrase|token|secret|apikey)>([^<]++)",
)
COMMAND_READING_SECRET_FROM_STDIN = (
    r"--password-stdin|--with-token|\bsudo\s+-\w*S|passwd\b|--passphrase-fd"
    r"|\bsecrets?\s+(?:set|put|create|versions)|\benv\s+add\b"
)
# Group 1 is standard input: a piped `echo`, a here-string, a here-document's first line.
STDIN_SOURCES = (
    r"\b(?:echo|printf)\s++(?:-\w+\s++)?"
    rf"((?>{QUOTED_STRING}|(?!echo|printf)[^\n|;&])+?) ?\|(?!\|)",
    rf"<<<\s*+({QUOTED_STRING}|\S++)",
    r"""(?<!<)<<-?[ \t]*+["']?\w[^\n]{0,300}+\n([^\n]++)""",
)


def find_secret_spans(text: str) -> list[Span]:
    """Return the spans of `text` that may be secret. They are unordered, and may overlap."""
    if len(text) < MIN_TOKEN_LENGTH and compile_regex(LOWERCASE_WORD).fullmatch(text):
        return []
    non_secret_value = compile_regex(NON_SECRET_VALUE)
    return [span for span in _find_candidates(text) if not non_secret_value.fullmatch(text, *span)]


def _find_candidates(text: str) -> Iterator[Span]:
    for format_match in find_format_matches(text):
        yield format_match.span
    yield from _find_prefixed_values(text)
    for entry in compile_regex(YAML_ENTRY).finditer(text):
        if is_secret_name(entry[1]):
            yield entry.span(2)
    yield from _find_captured_spans(text, SECRET_CONTAINERS)
    yield from _find_setter_operands(text)
    if compile_regex(COMMAND_READING_SECRET_FROM_STDIN).search(text):
        yield from _find_captured_spans(text, STDIN_SOURCES)


def _find_setter_operands(text: str) -> Iterator[Span]:
    """Yield the values that a command such as `fly secrets set` stores, whatever their names."""
    command_regex = f"(?:{load_definitions().secret_setting_commands})({COMMAND_ARGUMENTS})"
    for command in compile_regex(command_regex).finditer(text):
        start, end = command.span(1)
        operands = list(compile_regex(SETTER_OPERAND).finditer(text, start, end))
        assignments = [operand for operand in operands if operand["name"]]
        positionals = [operand for operand in operands if not operand[0].startswith("-")]
        # Without `NAME=VALUE`, the first operand is the name.
        for operand in assignments or positionals[1:]:
            yield operand.span("value")


def _find_captured_spans(text: str, regexes: tuple[str, ...]) -> Iterator[Span]:
    for regex in regexes:
        for match in compile_regex(regex).finditer(text):
            yield match.span(1)


def _find_prefixed_values(text: str) -> Iterator[Span]:
    previous_end = 0
    for start in sorted(_find_value_offsets(text)):
        if start >= previous_end and (value := compile_regex(VALUE).match(text, start)):
            previous_end = value.end()
            yield value.span()


def _find_value_offsets(text: str) -> Iterator[int]:
    """Yield each offset at which the preceding text announces a secret."""
    for regex in NAMED_VALUE_PREFIXES:
        for match in compile_regex(regex).finditer(text):
            if is_secret_name(match[1]):
                yield match.end(2)
    for regex in SECRET_PREFIXES:
        for match in compile_regex(regex).finditer(text):
            yield match.end()
    for program, option_regex in load_definitions().secret_options:
        if program not in text:
            continue
        command_regex = rf"\b{program}[\w-]{{0,20}}+{COMMAND_ARGUMENTS}"
        for command in compile_regex(command_regex).finditer(text):
            for option in compile_regex(option_regex).finditer(text, *command.span()):
                yield option.end()
