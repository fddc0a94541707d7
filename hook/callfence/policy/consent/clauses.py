"""Split a chat message into clauses and words."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from callfence.policy.consent.phrases import PhraseList, get_list_regex

CODE_SPAN = re.compile(r"`[^`]+`")
CODE_BLOCK = re.compile(r"\s?```(?:\w*\n)?(.*?)\s?```", re.DOTALL)
CODE_SPAN_AS_PATH = "./code"  # stands in for a code span
LIST_MARKER = re.compile(r"^ ?(?:\d{1,2}[.)]|[-*•]) ", re.MULTILINE)
PARENTHESIZED_COMMAND = re.compile(r" \((`[^`]+`)\)")
# "Run this and tell me the result: `x`"
POSTPOSED_COMMAND = re.compile(r"(?i)\b(run this)(,? (?:and|then) [^:.!?`\n]+): +(`[^`]+`)")
CLAUSE_BOUNDARY = re.compile(
    # A period after a space, a period or a slash is part of a path.
    r"(?P<sentence_end>(?:(?<![\s./])\.|[!?;])+(?=\s|$)|[\n。！？])"  # noqa: RUF001
    # Before a path, a comma or "and" continues a list.
    r"|(?:,?\s+and\s|,\s)(?!\s*[\w~-]*[./][\w/]*(?<!\.))"
    r"(?!\w+s (?:with|using|via)\s)"  # "containers and volumes with `x`"
    r"|,\s(?=\S+ (?:is|was|has|too)\b)"  # unless the path starts a clause
    r"|(?<!thing)\s(?=(?:then|but|so)\s)"  # "anything but" is not a boundary
    r"|\s(?:because|cause|cuz|bc|since|even though|now that|-|--|\u2013)\s"
    r"|(?<=`)\s(?=(?:i'?ll|it'?s|i (?:don'?t|need|want)|nobody|go for it)\b)"  # a run-on sentence
    r"|[—，、]|\s\((?=[^()\n]+\))|\)(?=[\s.,!]|$)",  # noqa: RUF001
    re.IGNORECASE,
)
QUESTION_MARKS = frozenset("?\uff1f")
WORD = re.compile(r"[^\s`\",;:()=]+")
PATH_SYNTAX = re.compile(r"\w[./]|[./]\w")


class Clause(NamedTuple):
    text: str
    offset: int  # in the normalized message
    sentence_index: int
    is_conjoined: bool  # it follows "and" or "then", so it may share the previous subject
    is_question: bool = False  # its sentence ends with a question mark
    is_heading: bool = False  # it is a whole sentence, which a bare newline ends


class LabeledText(NamedTuple):
    label: str  # the text before a colon; empty if there is none
    body: str


def split_clauses(message: str) -> list[Clause]:
    text = _normalize_layout(message)
    # Code spans contain no boundaries. The final newline ends the last sentence.
    masked_text = _blank_code_spans(text) + "\n"
    clauses: list[Clause] = []
    sentence: list[Clause] = []
    sentence_index = 0
    offset = 0
    follows_and = False
    for boundary in CLAUSE_BOUNDARY.finditer(masked_text):
        if clause_text := text[offset : boundary.start()].strip():
            is_conjoined = follows_and or clause_text.lower().startswith("then ")
            sentence.append(Clause(clause_text, offset, sentence_index, is_conjoined))
        offset = boundary.end()
        follows_and = "and" in boundary[0].lower()
        if boundary["sentence_end"]:
            is_question = not QUESTION_MARKS.isdisjoint(boundary[0])
            is_heading = boundary[0] == "\n" and len(sentence) == 1
            clauses += [
                clause._replace(is_question=is_question, is_heading=is_heading)
                for clause in sentence
            ]
            sentence = []
            sentence_index += 1
    return clauses


def list_sentence_clauses(clause: Clause, clauses: Iterable[Clause]) -> list[Clause]:
    """Return those of the `clauses` that are in the sentence of `clause`."""
    return [other for other in clauses if other.sentence_index == clause.sentence_index]


def _normalize_layout(message: str) -> str:
    """Collapse whitespace, make code blocks into spans, and join a line to a preceding colon."""
    message = LIST_MARKER.sub("", message)
    lines = (" ".join(line.split()) for line in message.splitlines() if line.strip())
    text = CODE_BLOCK.sub(r" `\1`\n", "\n".join(lines))
    text = PARENTHESIZED_COMMAND.sub(r" with \1", text)
    text = text.replace("\u2019", "'").replace(":\n", ": ")
    return POSTPOSED_COMMAND.sub(r"\1 \3\2", text)


def mask_code_spans(text: str) -> str:
    return CODE_SPAN.sub(CODE_SPAN_AS_PATH, text)


def split_label(text: str) -> LabeledText:
    """Split `text` at its first colon that ends a word outside a code span."""
    colon = re.search(r":(?!\S)", _blank_code_spans(text))
    if colon is None:
        return LabeledText("", text)
    return LabeledText(text[: colon.start()], text[colon.end() :].strip())


def _blank_code_spans(text: str) -> str:
    """Fill each code span with backticks, which preserves offsets."""
    return CODE_SPAN.sub(lambda span: "`" * len(span[0]), text)


def strip_politeness(text: str) -> str:
    """Remove the polite prefixes and suffixes from a clause's `text`: "please", "thanks"."""
    prefix_regex = get_list_regex(PhraseList.POLITE_PREFIXES)
    suffix_regex = get_list_regex(PhraseList.POLITE_SUFFIXES)
    text = re.sub(rf"^(?:{prefix_regex}(?:,?\s+|$))+", "", text)
    while suffix := re.search(rf"(?:^|\s){suffix_regex}$", text):
        text = text[: suffix.start()].rstrip()
    return text


def split_words(text: str) -> list[str]:
    """Return the words of prose or of a command, without surrounding punctuation.

    The `+` of a refspec and the `//` of a URL count as punctuation.
    """
    words = (word for word in WORD.findall(text) if word.strip("'+"))
    return [word.strip("'").lstrip("+").removeprefix("//") for word in words]


def filter_path_words(words: Iterable[str]) -> list[str]:
    """Return the `words` that have a dot or a slash, as a path does."""
    return [word for word in words if PATH_SYNTAX.search(word)]


def has_word_prefix(text: str, prefixes: Iterable[str]) -> bool:
    """Return whether a word of the lowercase `text` starts with one of the `prefixes`."""
    return any(re.search(rf"(?<![a-z]){re.escape(prefix)}", text) for prefix in prefixes)
