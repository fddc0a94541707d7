"""What a value reveals about being a secret, whatever name it is assigned to."""

lazy from urllib.parse import unquote

from callfence.model.text import split_identifier
from callfence.model.urls import is_loopback_host
from callfence.secrets.definitions import compile_regex, load_definitions
from callfence.secrets.randomness import (
    MIN_RANDOM_CHARACTERS,
    count_random_characters,
    looks_random,
    remove_runs,
)

# A shorter value is a flag or an enumeration member more often than a password.
MIN_SECRET_LENGTH = 6
# A placeholder is recognizable from its start, and this bounds the search in a long value.
MAX_PLACEHOLDER_LENGTH = 200
NUMBER_OR_DURATION = r"[\d.]{1,7}[a-z]{0,2}"
FILE_PATH = r"(?:~|\.{1,2}|/[a-z]+|/Users|file:\.?)/[\w./-]*"
# Words alone occur in unrelated text unless they are this long.
MIN_PASSPHRASE_LENGTH = 16
MIN_GENERATED_KEY_LENGTH = 16
MIN_GENERATED_CHARACTERS = 12
MIN_DISTINCT_TOKEN_CHARACTERS = 6
GENERATED_KEY = r"[\w+/=~.-]++"
PLAIN_WORDS = r"[A-Za-z ._-]*+"
# A reference to a variable, a template's field, or a one-digit flag.
NON_LITERAL_VALUE = r"\$\{\w++\}|\$[A-Z_][A-Z0-9_]*+|\$?\{\{[\w .]*+\}\}|<[A-Za-z _-]*+>|\d|\W++"
TEMPLATE_SYNTAX = r"[{}<>\[\]`\\]|%s|%\(|\$\w++\Z"
RESERVED_HOST = r"(?:.*\.)?(?:example(?:\.\w+)?|test|invalid|local)"


def is_placeholder(value: str) -> bool:
    """Return whether `value` stands in for a secret, as `changeme` and `${TOKEN}` do."""
    definitions = load_definitions()
    normalized_value = value[:MAX_PLACEHOLDER_LENGTH].lower()
    if normalized_value in definitions.placeholder_values:
        return True
    return compile_regex(definitions.placeholder_regex).search(normalized_value) is not None


def is_plausible_secret(value: str) -> bool:
    if len(value) < MIN_SECRET_LENGTH or (is_placeholder(value) and not _is_mostly_random(value)):
        return False
    return not compile_regex(f"{NUMBER_OR_DURATION}|{FILE_PATH}").fullmatch(value)


def is_ordinary_value(value: str) -> bool:
    """Return whether `value` is certainly no secret, even under a name such as `PASSWORD`."""
    if value.lower() in load_definitions().placeholder_values:
        return True
    if compile_regex(NON_LITERAL_VALUE).fullmatch(value):
        return True
    if compile_regex(FILE_PATH).fullmatch(value):
        return not looks_random(value)
    is_plain = compile_regex(PLAIN_WORDS).fullmatch(value) is not None
    return is_plain and is_placeholder(value) and not looks_random(value)


def is_plainly_fake(value: str, prefix_length: int = 0) -> bool:
    """Return whether a person made `value` up. Its first `prefix_length` characters are fixed."""
    body = value[prefix_length:]
    if prefix_length:  # a real token is random throughout
        has_variety = len(set(remove_runs(body))) >= MIN_DISTINCT_TOKEN_CHARACTERS
        is_generated = has_variety and (looks_random(body) or body.isupper())
        return is_placeholder(value) or not is_generated or has_fake_word(body)
    if looks_random(remove_runs(body)):
        return False
    return len(value) < MIN_SECRET_LENGTH or is_placeholder(value) or has_fake_word(value)


def is_distinctive(value: str) -> bool:
    """Return whether any occurrence of `value` is the secret, and not a word that equals it."""
    if looks_random(remove_runs(value)):
        return True
    if len(value) < MIN_RANDOM_CHARACTERS or _has_default_word(value):
        return False
    if compile_regex(PLAIN_WORDS).fullmatch(value):
        return len(value) >= MIN_PASSPHRASE_LENGTH
    return len(remove_runs(value)) >= MIN_SECRET_LENGTH


def is_generated_key(value: str) -> bool:
    """Return whether `value` is long and random enough to be a key, with no other evidence."""
    if len(value) < MIN_GENERATED_KEY_LENGTH or not compile_regex(GENERATED_KEY).fullmatch(value):
        return False
    if is_placeholder(value) or compile_regex(FILE_PATH).fullmatch(value):
        return False
    has_digit = compile_regex(r"\d").search(value) is not None
    return has_digit and _is_mostly_random(value)


def is_real_url_password(password: str, host: str) -> bool:
    """Return whether a URL's `password` is more than the example in a manual or a test."""
    if is_placeholder(password) or compile_regex(TEMPLATE_SYNTAX).search(password):
        return False
    password = unquote(password)
    if looks_random(remove_runs(password)):
        return True
    if is_plainly_fake(password) or _has_default_word(password):
        return False
    if count_random_characters(password) or compile_regex(r"\d").search(password):
        return len(remove_runs(password)) >= MIN_SECRET_LENGTH
    is_local = "." not in host or is_loopback_host(host)
    return not is_local and not compile_regex(RESERVED_HOST).fullmatch(host)


def _is_mostly_random(value: str) -> bool:
    random_count = count_random_characters(remove_runs(value))
    return random_count >= max(
        MIN_GENERATED_CHARACTERS, min(len(value), MAX_PLACEHOLDER_LENGTH) // 2
    )


def has_fake_word(value: str) -> bool:
    return not load_definitions().fake_words.isdisjoint(split_identifier(value))


def _has_default_word(value: str) -> bool:
    """Return whether `value` includes a word such as `password` or `dev`."""
    words = [word for word in split_identifier(value) if len(word) > 2]
    return not load_definitions().placeholder_values.isdisjoint(words) or "passw" in value.lower()
