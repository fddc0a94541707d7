"""Detects real secrets. Placeholders are skipped, because a false positive stops work."""

from collections.abc import Iterator
from typing import NamedTuple

from callfence.secrets.assignments import find_assignments
from callfence.secrets.definitions import Provider, compile_regex, load_definitions
from callfence.secrets.formats import MIN_TOKEN_LENGTH, FormatKind, FormatMatch, find_format_matches
from callfence.secrets.names import is_identifier_name, is_public_name, is_secret_name
from callfence.secrets.randomness import looks_random
from callfence.secrets.spans import find_secret_spans
from callfence.secrets.values import is_generated_key, is_placeholder, is_plausible_secret

URL_SCHEME = r"[\w+:]{1,40}://"
KEY_MATERIAL_LINE = r"[A-Za-z0-9+/]{40,}"
STRUCTURED_VALUE = r"\{\s*+[\"'}]|\[\s*+[\"'\]{]"  # the start of an inline table or list


class Secret(NamedTuple):
    value: str
    provider: str  # empty if its format does not identify one

    @property
    def is_private_key(self) -> bool:
        return self.value.startswith("-----")


def find_secrets(text: str) -> Iterator[Secret]:
    """Yield each distinct token of a known format, private key and URL password in `text`."""
    for value, match in _find_distinct_matches(text):
        yield Secret(value, match.provider)


def is_secret_value(name: str, value: str) -> bool:
    """Return whether the assignment `name=value` holds a real secret."""
    return any(find_secret_parts(name, value.strip().strip("\"'")))


def find_secret_parts(name: str, value: str) -> Iterator[tuple[str, str]]:
    """Yield each (name, text) of a secret in `name=value`: the value, or a URL's credentials."""
    may_have_format = len(value) >= MIN_TOKEN_LENGTH or "@" in value
    if not (may_have_format or is_secret_name(name)) or is_public_name(name):
        return
    is_url = compile_regex(URL_SCHEME).match(value) is not None
    for text, match in _find_distinct_matches(value):
        yield name_url_secret(name) if is_url else name, text
        if match.kind is FormatKind.PRIVATE_KEY:
            yield from ((name, line) for line in list_key_lines(text))
    if not is_secret_name(name):
        return
    if is_url:
        # A URL without a password is secret only as a webhook, or through its query string.
        query = value.partition("?")[2]
        for start, end in find_secret_spans(query):
            yield name_url_secret(name), query[start:end]
        if "webhook" in name.lower() and is_plausible_secret(value):
            yield name, value
    elif is_plausible_secret(value) and not compile_regex(STRUCTURED_VALUE).match(value):
        yield name, value


def find_secret_assignments(
    text: str, include_generated_keys: bool = False
) -> Iterator[tuple[str, str]]:
    """Yield each (name, value) of a secret in `text`. A bare token is named after its format.

    With `include_generated_keys`, a random value counts unless its name marks an identifier.
    """
    for name, value, _ in find_assignments(text):
        yield from find_secret_parts(name, value)
        if include_generated_keys and is_generated_key(value) and not is_identifier_name(name):
            yield name, value
    for value, match in _find_distinct_matches(text):
        yield match.description, value


def find_file_secrets(text: str, file_name: str, is_env_file: bool) -> Iterator[tuple[str, str]]:
    """Yield each (name, value) of a secret in a file that is meant to hold some."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # dotenv libraries strip it from a value
    if _is_bare_token(text.strip(), is_env_file):
        yield file_name, text.strip()
        return
    for name, value in find_secret_assignments(text, include_generated_keys=is_env_file):
        # A file such as auth.json may hold translations instead: "password": "Mot de passe".
        if is_env_file or " " not in value or looks_random(value):
            yield name, value
    for secret in find_secrets(text):
        if secret.is_private_key:
            yield from (
                (FormatKind.PRIVATE_KEY.value, line) for line in list_key_lines(secret.value)
            )


def find_credentials(text: str) -> Iterator[tuple[str, str]]:
    """Yield each (name, value) of a secret in a program's settings.

    There, `auth` may select a method and `key` a shortcut, so only a password may be a plain word.
    """
    for name, value, _ in find_assignments(text):
        if name.lower() == "key" and is_generated_key(value):
            yield name, value
        for secret_name, secret in find_secret_parts(name, value):
            if looks_random(secret) or ("passw" in secret_name.lower() and " " not in secret):
                yield secret_name, secret
    yield from ((match.description, value) for value, match in _find_distinct_matches(text))


def holds_credential(text: str) -> bool:
    return any(find_credentials(text))


def name_url_secret(variable_name: str) -> str:
    return f"password in {variable_name}"


def list_key_lines(private_key: str) -> list[str]:
    """Return the lines of key material, which a program may print without the header."""
    return compile_regex(KEY_MATERIAL_LINE).findall(private_key.replace("\\n", "\n"))


def get_provider_hosts(name_or_value: str) -> tuple[str, ...]:
    """Return globs for the hosts of the provider that a token or a variable's name belongs to."""
    providers = _find_providers(name_or_value)
    return _create_host_globs([host for provider in providers for host in provider.hosts])


def get_tenant_hosts(name_or_value: str) -> tuple[str, ...]:
    """Return globs for the domains under which that provider hosts its customers' services."""
    providers = _find_providers(name_or_value)
    return _create_host_globs([host for provider in providers for host in provider.tenant_hosts])


def _is_bare_token(text: str, is_env_file: bool) -> bool:
    """A file's only assignment, such as `API_TOKEN=…`, also has the characters of a token."""
    name, _, value = text.rstrip("=").partition("=")
    is_assignment = bool(value) and (is_env_file or is_secret_name(name))
    return not is_assignment and is_generated_key(text)


def _find_providers(name_or_value: str) -> list[Provider]:
    known_providers = load_definitions().providers
    providers = [
        known_providers[match.provider]
        for match in find_format_matches(name_or_value)
        if match.provider
    ]
    if providers or not name_or_value.isidentifier():
        return providers
    words = set(name_or_value.lower().split("_"))
    return [provider for provider in known_providers.values() if provider.name_words & words]


def _create_host_globs(hosts: list[str]) -> tuple[str, ...]:
    return tuple(glob for host in hosts for glob in (host, f"*.{host}"))


def _find_distinct_matches(text: str) -> Iterator[tuple[str, FormatMatch]]:
    seen_values = set()
    for match in find_format_matches(text):
        start, end = match.span
        value = text[start:end]
        if value not in seen_values and _is_real_secret(text, value, match):
            seen_values.add(value)
            yield value, match


def _is_real_secret(text: str, value: str, match: FormatMatch) -> bool:
    if match.kind is FormatKind.PRIVATE_KEY:
        return match.has_key_material(text)
    if match.kind is FormatKind.URL_TOKEN:
        return is_generated_key(value)
    return not is_placeholder(value)
