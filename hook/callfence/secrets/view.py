"""The redacted view of a secret file: plain settings stay, and every doubtful value is masked."""

from collections.abc import Iterator

from callfence.secrets.assignments import BLOCK_SCALAR_HEADER, Assignment, find_assignments
from callfence.secrets.definitions import compile_regex
from callfence.secrets.detection import find_secret_assignments, name_url_secret
from callfence.secrets.formats import FormatKind, Span, find_format_matches
from callfence.secrets.known_values import create_known_secrets
from callfence.secrets.masking import Mask, apply_masks, find_masks, merge_masks
from callfence.secrets.names import is_doubtful_name, is_public_name, is_secret_name
from callfence.secrets.randomness import looks_random
from callfence.secrets.spans import find_secret_spans
from callfence.secrets.values import is_ordinary_value

UNNAMED_SECRET = "secret"
# Group 1 is what follows the host.
URL = r"[\w+:]{1,40}+//(?:[^\s/]*@)?[^\s/?#]*+(\S*+)"
URL_COMPONENT = r"[^/?#&=;]++"
WORD = r"""[^\s"'=,;:()<>\[\]{}]++"""
VARIABLE_NAME = r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++"
# A symbol that passwords have and settings lack, in a value of one word.
PASSWORD_SYMBOL = r"\S*?\w(?:[!#%^&]|\*\w|\$(?![{(A-Z]))\S*+"
# A comment, a section's heading, punctuation, or an entry.
STRUCTURED_LINE = (
    r"""\s*+(?:[#;].*|\[[\w .:/"-]*+\]\s*+|\W*+|<.*"""
    r"""|(?:export |- |[{\[]\s*+)?["']?[\w./:@-]*?[\w/]["']?\s*+(?:=|:(?:[\s"\[{]|\Z)).*)"""
)
MAX_CLASSIFIED_LINE_LENGTH = 500  # a line's start shows whether it is an entry


def create_view(text: str, is_credential_file: bool) -> str:
    """Return `text` with its doubtful values masked. Line numbers are preserved.

    In a credential file, a line that is not a setting may be a secret in itself. Other files,
    such as a shell's startup file, merely include secrets.
    """
    return apply_masks(text, find_view_masks(text, is_credential_file))


def find_view_masks(text: str, is_credential_file: bool) -> list[Mask]:
    """Return the spans that `create_view` masks, in order and without overlaps."""
    assignments = list(find_assignments(text))
    masks = [mask for assignment in assignments for mask in _find_value_masks(assignment)]
    masks += find_masks(text, create_known_secrets(find_secret_assignments(text)))
    other_spans = [
        *_find_announced_secrets(text),
        *_find_random_words(_erase_values(text, assignments)),
    ]
    if is_credential_file:
        other_spans += _find_unstructured_lines(text, assignments)
    return merge_masks([*masks, *(Mask(span, UNNAMED_SECRET) for span in other_spans)])


def _find_value_masks(assignment: Assignment) -> Iterator[Mask]:
    name, value, span = assignment
    if is_public_name(name) or is_ordinary_value(value):
        return
    if compile_regex(URL).fullmatch(value):
        yield from _find_url_masks(assignment)
    elif (
        is_secret_name(name)
        or is_doubtful_name(name)
        or looks_random(value)
        or compile_regex(PASSWORD_SYMBOL).fullmatch(value[:MAX_CLASSIFIED_LINE_LENGTH])
    ):
        yield Mask(span, name)


def _find_url_masks(assignment: Assignment) -> Iterator[Mask]:
    """Yield the credentials in a URL, and its random components. Its host stays visible."""
    name, url, (offset, _) = assignment
    for match in find_format_matches(url):
        start, end = match.span
        if match.kind is not FormatKind.PRIVATE_KEY and not is_ordinary_value(url[start:end]):
            yield Mask((offset + start, offset + end), name_url_secret(name))
    url_match = compile_regex(URL).fullmatch(url)
    for component in compile_regex(URL_COMPONENT).finditer(
        url, url_match.start(1) if url_match else 0
    ):
        if looks_random(component[0]):
            span = offset + component.start(), offset + component.end()
            yield Mask(span, name_url_secret(name))


def _find_announced_secrets(text: str) -> Iterator[Span]:
    """Yield the spans that log redaction would remove, except URLs and ordinary values."""
    for start, end in find_secret_spans(text):
        # YAML's and the shell's values may be followed by a comment.
        source = text[start:end].partition(" #")[0].rstrip(" \r,")
        value = compile_regex(rf"\A{BLOCK_SCALAR_HEADER}\s*+").sub("", source).strip("\"'")
        if value and not is_ordinary_value(value) and not compile_regex(URL).fullmatch(value):
            start += source.index(value)
            yield start, start + len(value)


def _erase_values(text: str, assignments: list[Assignment]) -> str:
    """Return `text` with spaces in place of the values, which are classified with their names."""
    characters = list(text)
    for _, value, (start, end) in assignments:
        characters[start:end] = " " * len(value)
    return "".join(characters)


def _find_random_words(text: str) -> Iterator[Span]:
    for word in compile_regex(WORD).finditer(text):
        if looks_random(word[0]) and not compile_regex(VARIABLE_NAME).fullmatch(word[0]):
            yield word.span()


def _find_unstructured_lines(text: str, assignments: list[Assignment]) -> Iterator[Span]:
    """Yield the lines of unknown syntax, except those that end in a recognized password field."""
    password_ends = {end for name, _, (_, end) in assignments if name == "password"}
    for line in compile_regex(r"[^\r\n]++").finditer(text):
        is_structured = compile_regex(STRUCTURED_LINE).fullmatch(
            line[0][:MAX_CLASSIFIED_LINE_LENGTH]
        )
        if not is_structured and line.end() not in password_ends:
            yield line.span()
