"""The parsed form of rules/credentials.toml, which documents each field."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from callfence.storage.resources import load_resource


class NameVocabulary(NamedTuple):
    secret_words: frozenset[str]
    secret_suffixes: tuple[str, ...]
    required_qualifiers: Mapping[str, frozenset[str]]
    metadata_words: frozenset[str]
    public_words: frozenset[str]
    flag_words: frozenset[str]
    ordinary_key_qualifiers: frozenset[str]
    doubtful_words: frozenset[str]
    identifier_words: frozenset[str]


class Provider(NamedTuple):
    name_words: frozenset[str]
    hosts: tuple[str, ...]
    tenant_hosts: tuple[str, ...]


class TokenFormat(NamedTuple):
    prefix: str
    body_regex: str
    provider: str  # empty if the format does not identify one


class SecretDefinitions(NamedTuple):
    names: NameVocabulary
    placeholder_values: frozenset[str]
    placeholder_regex: str
    fake_words: frozenset[str]
    providers: Mapping[str, Provider]
    token_formats: tuple[TokenFormat, ...]
    secret_options: tuple[tuple[str, str], ...]  # (start of a program's name, option regex)
    secret_setting_commands: str  # a regex


@cache
def compile_regex(regex: str, flags: re.RegexFlag = re.NOFLAG) -> re.Pattern[str]:
    """Compile `regex` on first use. A typical call needs none of this package's expressions."""
    return re.compile(regex, flags)


@cache
def load_definitions() -> SecretDefinitions:
    document = load_resource("credentials")
    return SecretDefinitions(
        names=_parse_name_vocabulary(document["names"]),
        placeholder_values=_parse_words(document["placeholders"]["values"]),
        placeholder_regex=document["placeholders"]["regex"].replace("\n", ""),
        fake_words=_parse_words(document["placeholders"]["fake_words"]),
        providers={name: _parse_provider(table) for name, table in document["providers"].items()},
        token_formats=tuple(
            TokenFormat(prefix, body_regex, name)
            for name, table in document["providers"].items()
            for prefixes, body_regex in table.get("token_formats", {}).items()
            for prefix in prefixes.split()
        ),
        secret_options=tuple(
            (program, option_regex)
            for programs, option_regex in document["secret_options"].items()
            for program in programs.split()
        ),
        secret_setting_commands=document["secret_setters"]["regex"].replace("\n", ""),
    )


def _parse_provider(table: Mapping[str, Any]) -> Provider:
    return Provider(
        name_words=_parse_words(table.get("name_words", "")),
        hosts=tuple(table.get("hosts", ())),
        tenant_hosts=tuple(table.get("tenant_hosts", ())),
    )


def _parse_name_vocabulary(table: Mapping[str, Any]) -> NameVocabulary:
    return NameVocabulary(
        secret_words=_parse_words(table["secret_words"]),
        secret_suffixes=tuple(table["secret_suffixes"].split()),
        required_qualifiers={
            word: _parse_words(qualifiers)
            for word, qualifiers in table["required_qualifiers"].items()
        },
        metadata_words=_parse_words(table["exceptions"]["metadata_words"]),
        public_words=_parse_words(table["exceptions"]["public_words"]),
        flag_words=_parse_words(table["exceptions"]["flag_words"]),
        ordinary_key_qualifiers=_parse_words(table["exceptions"]["ordinary_key_qualifiers"]),
        doubtful_words=_parse_words(table["doubtful_words"]),
        identifier_words=_parse_words(table["exceptions"]["identifier_words"]),
    )


def _parse_words(text: str) -> frozenset[str]:
    return frozenset(text.split())
