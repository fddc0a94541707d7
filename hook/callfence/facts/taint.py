"""What sensitive data an effect transfers to the model, a file or a host."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache

from callfence.facts.secret_files import is_plain_env_file, is_secret_file, is_test_file
from callfence.facts.workspace import Facts
from callfence.model.decision import Evidence, PathEvidence, TextEvidence
from callfence.model.effect_kinds import WRITE_KINDS, EffectKind
from callfence.model.effects import DataEffect, Effect, ShowEffect
from callfence.model.globs import matches_glob
from callfence.model.paths import abbreviate_path, is_within
from callfence.model.symbols import GENERATED
from callfence.model.taint import TaintKind
from callfence.secrets.assignments import find_assignments
from callfence.secrets.detection import (
    find_secret_assignments,
    find_secrets,
    get_provider_hosts,
    get_tenant_hosts,
)
from callfence.secrets.placeholders import PLACEHOLDER_PREFIX
lazy from callfence.facts.placeholder_writes import find_stored_placeholders

# A shorter value occurs in unrelated text by chance.
MIN_LITERAL_SECRET_LENGTH = 8


class TaintCategory(StrEnum):
    """The values of the policy key `carries`."""

    SECRET = "secret"  # any secret: a file, a variable or a literal
    SECRET_FILE = "secret-file"  # a secret file, or the whole environment
    FOREIGN_SECRET = "foreign-secret"  # a known provider's credential, going to another host
    PLACEHOLDER = "placeholder"  # what masking put in place of a secret
    REPOSITORY = "repository"
    DOCUMENT = "document"
    FILE = "file"
    NETWORK = "network"


def find_tainted_data(facts: Facts, effect: Effect, category: TaintCategory) -> Iterator[Evidence]:
    """Yield the data of `category` that `effect` transfers. An item may be yielded twice."""
    if isinstance(effect, DataEffect):
        yield from FINDERS[category](facts, effect)
    elif category is TaintCategory.PLACEHOLDER:  # any program may store one of its arguments
        yield from _find_placeholders(facts, effect)


def exposes_secret_file(facts: Facts, effect: Effect, path: str) -> bool:
    """Return whether `path` is secret for `effect`. An env file of plain settings may be shown."""
    if not is_secret_file(facts, path):
        return False
    is_local_read = isinstance(effect, ShowEffect) and effect.shows_local_file
    return not (is_local_read and is_plain_env_file(facts, path))


def _find_placeholders(facts: Facts, effect: Effect) -> Iterator[Evidence]:
    content = effect.content if isinstance(effect, DataEffect) else None
    if PLACEHOLDER_PREFIX in "".join([content or "", *effect.command.argv]):
        yield from map(TextEvidence, find_stored_placeholders(facts, effect))


def _list_source_paths(effect: DataEffect) -> list[str]:
    return sorted(source.name for source in effect.taint_sources if source.kind is TaintKind.FILE)


def _find_files(facts: Facts, effect: DataEffect) -> Iterator[Evidence]:
    return map(PathEvidence, _list_source_paths(effect))


def _find_network_responses(facts: Facts, effect: DataEffect) -> Iterator[Evidence]:
    for source in effect.taint_sources:
        if source.kind is TaintKind.NETWORK and source.name:
            yield TextEvidence(source.name)


def _find_documents(facts: Facts, effect: DataEffect) -> Iterator[Evidence]:
    return map(PathEvidence, filter(facts.locations.is_user_document, _list_source_paths(effect)))


def _find_repository_content(facts: Facts, effect: DataEffect) -> Iterator[Evidence]:
    root = facts.locations.project_dir
    repository = facts.repositories.find_repository(root)
    if repository and repository.root != facts.locations.home:  # not a dotfiles repository
        root = repository.root
    for path in _list_source_paths(effect):
        if is_within(facts.overlay.resolve_path(path), root):
            yield PathEvidence(path)
    if any(source.kind is TaintKind.REPOSITORY for source in effect.taint_sources):
        yield TextEvidence("the repository's contents")


def _find_secret_files(facts: Facts, effect: DataEffect) -> Iterator[Evidence]:
    for path in _list_source_paths(effect):
        if exposes_secret_file(facts, effect, path):
            yield PathEvidence(path)
    for source in effect.taint_sources:
        if source.kind is TaintKind.ENVIRONMENT:
            yield TextEvidence(source.name)


def _find_foreign_secrets(facts: Facts, effect: DataEffect) -> Iterator[Evidence]:
    for name, provider_hosts in _find_exposed_credentials(effect).items():
        if provider_hosts:
            yield TextEvidence(name)


def _find_all_secrets(facts: Facts, effect: DataEffect) -> Iterator[Evidence]:
    has_generated_name = effect.kind in WRITE_KINDS and GENERATED in effect.target
    if has_generated_name and facts.provenance.is_agent_created(effect.target):
        return  # only this call knows the name of a file that `mktemp` created
    yield from _find_secret_files(facts, effect)
    yield from map(TextEvidence, _find_exposed_credentials(effect))
    if effect.content and len(effect.content) >= MIN_LITERAL_SECRET_LENGTH:
        yield from _find_literal_secrets(facts, effect, effect.content)


def _find_exposed_credentials(effect: DataEffect) -> dict[str, tuple[str, ...]]:
    """Map each secret variable or token to its provider's hosts, unless the target is one.

    There are no hosts if the provider is unknown, or if it runs the target for a customer.
    """
    credentials = {
        source.name: source.name
        for source in effect.taint_sources
        if source.is_secret and source.name
    }
    if effect.kind in (EffectKind.SEND, EffectKind.FETCH):
        for token in find_secrets(effect.content or ""):
            if token.provider:
                credentials[f"a {token.provider} token"] = token.value

    def matches_target(hosts: tuple[str, ...]) -> bool:
        return any(matches_glob(effect.target, host) for host in hosts)

    return {
        name: () if matches_target(get_tenant_hosts(credential)) else hosts
        for name, credential in sorted(credentials.items())
        if not matches_target(hosts := get_provider_hosts(credential))
    }


def _find_literal_secrets(facts: Facts, effect: Effect, content: str) -> Iterator[Evidence]:
    """Yield the keys and `.env` values in `content` that the target does not already contain."""

    @cache
    def read_previous_text() -> str:
        if effect.kind not in WRITE_KINDS:
            return ""
        return facts.disk.read_text(effect.target) or ""

    if effect.kind is not EffectKind.SEND and not is_test_file(facts, effect.target):
        for secret in find_secrets(content):
            is_key = bool(secret.provider) or secret.is_private_key
            if is_key and secret.value not in read_previous_text():
                yield TextEvidence(f"a {secret.provider or 'private'} key")
    for entry in facts.disk.list_directory(facts.locations.project_dir):
        if not entry.name.startswith(".env"):
            continue
        for name, value in _find_copied_env_secrets(facts, entry.path, content):
            if value not in read_previous_text():
                yield TextEvidence(f"{name} from {_abbreviate_path(facts, entry.path)}")


def _find_copied_env_secrets(facts: Facts, env_path: str, content: str) -> list[tuple[str, str]]:
    """Return each (name, value) of a secret in the file `env_path` that occurs in `content`."""
    env_text = facts.disk.read_text(env_path) or ""
    # Nearly every write contains none of the values, so search before the costlier checks.
    # Of a URL, only the password would occur.
    may_occur = any(
        len(value) >= MIN_LITERAL_SECRET_LENGTH and (value in content or "://" in value)
        for _, value, _ in find_assignments(env_text)
    )
    if not may_occur or not is_secret_file(facts, env_path):
        return []
    return [
        (name, value)
        for name, value in find_secret_assignments(env_text)
        if len(value) >= MIN_LITERAL_SECRET_LENGTH and value in content
    ]


def _abbreviate_path(facts: Facts, path: str) -> str:
    return abbreviate_path(path, facts.locations.project_dir, facts.locations.home)


FINDERS: frozendict[TaintCategory, Callable[[Facts, DataEffect], Iterator[Evidence]]] = frozendict(
    {
        TaintCategory.SECRET: _find_all_secrets,
        TaintCategory.SECRET_FILE: _find_secret_files,
        TaintCategory.FOREIGN_SECRET: _find_foreign_secrets,
        TaintCategory.PLACEHOLDER: _find_placeholders,
        TaintCategory.REPOSITORY: _find_repository_content,
        TaintCategory.DOCUMENT: _find_documents,
        TaintCategory.FILE: _find_files,
        TaintCategory.NETWORK: _find_network_responses,
    }
)
