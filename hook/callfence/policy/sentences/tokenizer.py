"""Split a sentence into tokens, and tokens into clauses."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

from callfence.policy.sentences.vocabulary import (
    WordList,
    get_stems,
    get_words,
    load_synonyms,
    stem_word,
)

# The `[terms]` of a policy file: each term, and the paths, commands or hosts that it stands for.
type Terms = Mapping[str, str | Sequence[str]]

ICONS = "✅🚨🛑❗❌🚫⛔⚠\ufe0f"
LIST_MARKER = re.compile(rf"\A[\s\ufeff#>{ICONS}]*(?:(?:[-+•*]|\d+[.)])\s)?[\s{ICONS}]*")
MARKDOWN_EMPHASIS = re.compile(
    r"(?<![\w/.*])(\*{1,3}|__)(?=[\w`])(.{1,300}?)(?<=[^\s/*])\1(?![\w/*])"
)
EMPHASIZED_WORD = re.compile(r"(?<!\S)_([A-Za-z]+)_(?!\S)")
TRAILING_ICONS = re.compile(rf" [{ICONS}]+(?= |$)")
LEXEME = re.compile(
    r"`(?P<code>[^`\n]+)`"
    r"""|(?<!\w)['"](?P<quoted>[^'"\n]+)['"](?!\w)"""
    r"|(?<= )(?P<dot>\.)(?![^\s,.)])"  # a dot as an argument: git add .
    r"|(?P<word>[^\s`,;()—\u2013]+|\S|\n)"
)
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
CLAUSE_SEPARATORS = frozenset([".", "!", ":", ";", "—", "\u2013", "-", "--", "→", "->", "\n"])
PARENTHESES = frozenset("()")
LIST_SEPARATORS = (",", "or", "and", "/")
ABBREVIATIONS = ("e.g.", "i.e.", "etc.")
TRAILING_PUNCTUATION = ".!:"
# Entries of one of these lists that are joined by slashes are alternatives: main/master.
SLASH_SEPARATED_LISTS = (
    WordList.BRANCHES,
    WordList.PROGRAMS,
    WordList.ACTION_VERBS,
    WordList.SLASHED_NOUNS,
)
# The stems of "and never" and "and do (not)", which separate two prohibitions.
CLAUSE_CONJUNCTIONS = (
    *(("and", stem_word(word)) for word in ("never", "do", "always")),
    *(("but", word) for word in ("never", "do")),
    *(("so", word) for word in ("never", "do")),
    (",", "so"),
    *(("as", stem_word(word)) for word in ("it", "they", "this", "these", "that")),
)
# Each of these begins a reason, and stays in its clause.
REASON_OPENINGS = (("to", "avoid"), ("to", "prevent"))
BECAUSE_STEM = stem_word("because")
MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]+)\]\([^()\s]+\)")
SUBCOMMAND_LIST = re.compile(r"[a-z][a-z:-]*(?:[/|][a-z][a-z:-]*)+")
SPACED_CLOCK_PERIOD = re.compile(r"(?<=\d) (?=[ap]m\b)", re.IGNORECASE)


class Token(NamedTuple):
    text: str  # as written
    stem: str  # what terminals are compared with; empty if no terminal may match
    literals: tuple[str, ...] = ()  # the text in backticks or quotes, or the values of a term
    is_term: bool = False

    @property
    def comparison_key(self) -> str:
        return self.stem or self.text

    @property
    def is_plural(self) -> bool:
        word = self.text.lower()
        return word.endswith("s") and not word.endswith("ss")

    @property
    def is_action_verb(self) -> bool:
        """True for "tag" and "tagging", but not for the noun "tags"."""
        return self.stem in get_stems(WordList.ACTION_VERBS) and not self.is_plural


type Tokens = tuple[Token, ...]


def tokenize(text: str, terms: Terms) -> Tokens:
    """Return the tokens of `text`. Each occurrence of one of the `terms` is a single token."""
    tokens = list(_scan_tokens(text))
    for term in sorted(terms, key=len, reverse=True):
        value = terms[term]
        literals = (value,) if isinstance(value, str) else tuple(value)
        _replace_term(tokens, term, literals)
    _restore_elided_programs(tokens)
    return _attach_literal_list(tuple(tokens))


def _attach_literal_list(tokens: Tokens) -> Tokens:
    """Make the list in "never edit generated files: `a`, `b`" a parenthesis of its clause."""
    for index, token in enumerate(tokens[1:], 1):
        if token.stem != ":":
            continue
        items = tuple(
            takewhile(lambda t: t.literals or t.stem in LIST_SEPARATORS, tokens[index + 1 :])
        )
        rest = tokens[index + 1 + len(items) :]
        if items and items[-1].literals and (not rest or rest[0].stem == "."):
            return (*tokens[:index], Token("(", "("), *items, Token(")", ")"), *rest)
    return tokens


def _restore_elided_programs(tokens: list[Token]) -> None:
    """In "`terraform apply` or `destroy`", make the second literal `terraform destroy`."""
    prefix = ""
    for index, token in enumerate(tokens):
        if not token.literals:
            prefix = prefix if token.stem in LIST_SEPARATORS else ""
            continue
        first_word, *arguments = token.literals[0].split() or [""]
        is_program = first_word in get_words(WordList.PROGRAMS)
        if prefix and not is_program and first_word in get_words(WordList.SUBCOMMANDS):
            tokens[index] = token._replace(literals=(f"{prefix} {token.literals[0]}",))
        else:
            # After `docker compose up`, the elided part may be one word or two.
            subcommands = [word for word in arguments if not word.startswith("-")]
            prefix = first_word if is_program and len(subcommands) == 1 else ""


def _replace_term(tokens: list[Token], term: str, literals: tuple[str, ...]) -> None:
    term_keys = [token.comparison_key for token in _scan_tokens(term)]
    if not term_keys or not literals:
        return
    for start in range(len(tokens)):
        end = start + len(term_keys)
        if [token.comparison_key for token in tokens[start:end]] == term_keys:
            tokens[start:end] = [Token(term, "", literals, is_term=True)]


def _scan_tokens(text: str) -> Iterator[Token]:
    text = LIST_MARKER.sub("", text.translate(STRAIGHT_QUOTES))
    text = MARKDOWN_EMPHASIS.sub(r"\2", MARKDOWN_LINK.sub(r"\1", text))
    text = TRAILING_ICONS.sub("", EMPHASIZED_WORD.sub(r"\1", text))
    text = SPACED_CLOCK_PERIOD.sub("", text)
    is_in_command = False
    for lexeme in LEXEME.finditer(text):
        word = lexeme["word"] or ""
        if literal := (lexeme["code"] or lexeme["quoted"] or "").strip():
            # A single quoted word is a name, even if the grammar has a terminal like it.
            stem = "" if literal.isalpha() else literal.lower()
            yield Token(f"`{literal}`", stem, (literal,))
        elif lexeme["dot"]:
            yield Token(".", "dot")
        elif word:
            yield from _split_punctuation(word, is_in_command)
        is_subcommand = is_in_command and word in get_words(WordList.SUBCOMMANDS)
        is_in_command = is_subcommand or word in get_words(WordList.PROGRAMS)


def _split_punctuation(text: str, is_in_command: bool) -> Iterator[Token]:
    word = text if text.lower() in ABBREVIATIONS else text.rstrip(TRAILING_PUNCTUATION)
    if is_in_command and (word == "pr" or list_subcommands(word)):
        yield Token(word, word)  # these are arguments, in "gh pr" and "helm install/upgrade"
    elif word:
        yield from _normalize_word(word)
    if punctuation := text[len(word) :]:
        yield Token(punctuation, punctuation[-1])


def _normalize_word(word: str) -> list[Token]:
    """Return the tokens of the canonical form of `word`: two for "don't"."""
    lowercase = word.lower()
    alternatives = lowercase.split("/")
    if len(alternatives) > 1 and _are_in_same_list(alternatives):
        return [
            token for part in " or ".join(alternatives).split() for token in _normalize_word(part)
        ]
    canonical_form = load_synonyms().get(stem_word(lowercase), lowercase)
    parts = canonical_form.split(" ")
    if canonical_form in get_words(WordList.PRODUCT_NAMES):
        return [Token(canonical_form, stem_word(canonical_form))]  # "Yarn" is the program `yarn`
    if len(parts) == 1:
        return [Token(word, stem_word(canonical_form))]
    return [Token(part, stem_word(part)) for part in parts]


def list_subcommands(word: str) -> list[str]:
    """Return the alternatives in `apply/patch`, or an empty list for a path or a branch."""
    if not SUBCOMMAND_LIST.fullmatch(word):
        return []
    first, *others = alternatives = re.split(r"[/|]", word)
    subcommands = get_words(WordList.SUBCOMMANDS)
    may_be_name = first in get_words(WordList.DIRECTORIES) | get_words(WordList.BRANCH_PREFIXES)
    if may_be_name:  # `build/main`, `release/next`
        return alternatives if subcommands.issuperset(alternatives) else []
    are_tasks = all(":" in name for name in alternatives)  # db:migrate/db:rollback
    return alternatives if first in subcommands or are_tasks or len(others) > 1 else []


def _are_in_same_list(words: Sequence[str]) -> bool:
    return any(get_words(name).issuperset(words) for name in SLASH_SEPARATED_LISTS)


def split_clauses(tokens: Tokens, separators: frozenset[str]) -> list[Tokens]:
    """Split `tokens` at `separators`, before "because", and where a conjunction starts a clause."""
    clauses: list[list[Token]] = [[]]
    next_stems = [token.stem for token in tokens[1:]]
    for index, (token, next_stem) in enumerate(zip_longest(tokens, next_stems)):
        current_clause = clauses[-1]
        is_splice = _has_object(current_clause) and _is_comma_splice(tokens[index:], separators)
        is_joint = is_splice or _joins_clauses(token, next_stem)
        is_boundary = is_joint and not _is_subordinate(current_clause)
        if token.stem in separators or is_boundary:
            clauses.append([])
        elif token.stem == BECAUSE_STEM or (token.stem, next_stem) in REASON_OPENINGS:
            clauses.append([token])
        else:
            current_clause.append(token)
    for clause in clauses:
        if clause and clause[-1].stem == ",":
            clause.pop()
    return [tuple(clause) for clause in clauses if clause]


def _joins_clauses(token: Token, next_stem: str | None) -> bool:
    if token.stem == "," and next_stem in get_stems(WordList.CLAUSE_STARTERS):
        return True
    return (token.stem, next_stem) in CLAUSE_CONJUNCTIONS


def _has_object(clause: Sequence[Token]) -> bool:
    """After "never read", a comma continues a list of verbs."""
    return bool(clause) and clause[-1].stem not in get_stems(WordList.VERBS)


def _is_comma_splice(tokens: Tokens, separators: frozenset[str]) -> bool:
    """In "never edit a.lock, run `make lock`", no "or" makes the second verb part of a list."""
    if tokens[0].stem != ",":
        return False
    stems = list(takewhile(lambda stem: stem not in separators, (t.stem for t in tokens[1:])))
    starts_with_verb = bool(stems) and stems[0] in get_stems(WordList.SPLICED_VERBS)
    return starts_with_verb and "or" not in stems and "nor" not in stems


def _is_subordinate(clause: Sequence[Token]) -> bool:
    """Return whether `clause` continues past a comma, as in "Unless I ask, do not commit"."""
    return bool(clause) and clause[0].stem in get_stems(WordList.SUBORDINATORS)


def find_parenthesis(tokens: Tokens) -> tuple[int, int] | None:
    """Return the indices of the first opening bracket and of the next closing one."""
    stems = [token.stem for token in tokens]
    if "(" not in stems or ")" not in stems[stems.index("(") :]:
        return None
    start = stems.index("(")
    return start, stems.index(")", start)


def format_tokens(tokens: Iterable[Token]) -> str:
    """Return `tokens` as text, with conventional spacing around commas and parentheses."""
    return re.sub(r" (?=[,)])|(?<=\() ", "", " ".join(token.text for token in tokens))
