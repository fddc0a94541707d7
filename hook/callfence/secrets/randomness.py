"""Tells generated text, such as a key, from words and numbers that a person typed."""

from itertools import pairwise

from callfence.secrets.definitions import compile_regex

# Shorter segments, such as `s3` and `k8s`, are abbreviations as often as they are random.
SEGMENT = r"[A-Za-z0-9]{4,}"
# A number, or a word in any letter case convention, which may end in a version or a year.
WORD_OR_NUMBER = (
    r"\d{1,10}|(?:[A-Z]{1,24}+|[A-Za-z][a-z]{1,23}+(?:[A-Z][a-z]{2,19}+)*+[A-Z]{0,4}+)\d{0,4}"
)
# Several of these are a generator's characters, rather than separators between words.
PASSWORD_SYMBOL = r"(?<=\S)[!@#%^&*]"
MIN_GENERATED_SYMBOLS = 3
CONSONANT_CLUSTER = r"(?i)[b-df-hj-np-tv-xz]{6}"
# This many random characters cannot be guessed, and do not occur in other text by chance.
MIN_RANDOM_CHARACTERS = 8
# Real keys rarely hold a longer run of equal or consecutive characters.
MAX_ACCIDENTAL_RUN_LENGTH = 4
# Randomness shows in any part of a value, so this bounds the time spent on a long one.
MAX_INSPECTED_LENGTH = 400


def count_random_characters(text: str) -> int:
    """Return the total length of the alphanumeric segments that are neither words nor numbers."""
    text = text[:MAX_INSPECTED_LENGTH]
    if len(compile_regex(PASSWORD_SYMBOL).findall(text)) >= MIN_GENERATED_SYMBOLS:
        text = compile_regex(rf"{PASSWORD_SYMBOL}|[$()+=]").sub("", text)
    segments = compile_regex(SEGMENT).findall(text)
    return sum(len(segment) for segment in segments if not _is_word_or_number(segment))


def looks_random(text: str) -> bool:
    return count_random_characters(text) >= MIN_RANDOM_CHARACTERS


def remove_runs(text: str) -> str:
    """Return the start of `text` without runs such as `aaaaa`, `12345` and `abcde`."""
    text = text[:MAX_INSPECTED_LENGTH]
    runs = [text[:1]]
    for previous, current in pairwise(text):
        if ord(current.lower()[0]) - ord(previous.lower()[0]) in (0, 1):
            runs[-1] += current
        else:
            runs.append(current)
    return "".join(run for run in runs if len(run) <= MAX_ACCIDENTAL_RUN_LENGTH)


def _is_word_or_number(segment: str) -> bool:
    if compile_regex(CONSONANT_CLUSTER).search(segment):
        return False
    return compile_regex(WORD_OR_NUMBER).fullmatch(segment) is not None
