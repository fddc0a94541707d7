"""Whether the name of a variable, key or option implies that its value is secret."""

from functools import lru_cache
from itertools import pairwise

from callfence.model.text import split_identifier
from callfence.secrets.definitions import NameVocabulary, load_definitions

# Longer text is not a name, and must not fill the cache.
MAX_NAME_LENGTH = 200
NAME_CACHE_SIZE = 4096


def is_secret_name(name: str) -> bool:
    return len(name) <= MAX_NAME_LENGTH and _has_secret_words(name)


def is_public_name(name: str) -> bool:
    """Return whether `name` declares its value public, as `NEXT_PUBLIC_API_KEY` does."""
    return not load_definitions().names.public_words.isdisjoint(split_identifier(name))


def is_provider_name(word: str) -> bool:
    """Return whether `word` is a provider's name, such as `Stripe`, in any letter case."""
    return word.lower() in map(str.lower, filter(None, load_definitions().providers))


def is_doubtful_name(name: str) -> bool:
    """Return whether `name` may denote a secret, as `PEPPER` and `TOKEN_FOR_USER` do."""
    vocabulary = load_definitions().names
    words = split_identifier(name)
    if not words or words[-1] in vocabulary.metadata_words:
        return False
    return not (vocabulary.doubtful_words | vocabulary.secret_words).isdisjoint(words)


def is_identifier_name(name: str) -> bool:
    """Return whether `name` explains a random value as public, as `COMMIT_SHA` does."""
    vocabulary = load_definitions().names
    words = split_identifier(name)
    if not words or is_public_name(name):
        return True
    return words[-1] in vocabulary.metadata_words or not vocabulary.identifier_words.isdisjoint(
        words
    )


@lru_cache(maxsize=NAME_CACHE_SIZE)
def _has_secret_words(name: str) -> bool:
    vocabulary = load_definitions().names
    words = split_identifier(name)
    if is_public_name(name) or not vocabulary.flag_words.isdisjoint(words):
        return False
    # The last significant word decides: `USER_TOKEN` is secret, and `TOKEN_USER` is not.
    for previous_word, word in reversed(list(pairwise(["", *words]))):
        if _is_secret_word(vocabulary, word, previous_word):
            return True
        if word in vocabulary.metadata_words:
            return False
    return False


def _is_secret_word(vocabulary: NameVocabulary, word: str, previous_word: str) -> bool:
    if word == "key":
        return bool(previous_word) and previous_word not in vocabulary.ordinary_key_qualifiers
    if word in vocabulary.required_qualifiers:
        return previous_word in vocabulary.required_qualifiers[word]
    return word in vocabulary.secret_words or word.endswith(vocabulary.secret_suffixes)
