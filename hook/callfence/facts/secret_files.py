"""Which files hold secrets, judged by name and then by content."""

import codecs
import os
import re
from collections.abc import Iterator

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.filesystem import MAX_FILE_BYTES, FileKind, FileSystem
from callfence.facts.traversal import search_directory
from callfence.facts.workspace import Facts
from callfence.model.paths import abbreviate_path, is_within
from callfence.model.symbols import escape_reserved
from callfence.secrets.detection import find_secret_assignments, holds_credential
lazy from callfence.secrets.view import create_view, find_view_masks

# A fast prefilter for the secret categories of rules/files.toml.
SECRET_PATH_HINT = re.compile(
    r"/\.|env$|key|secret|cred|token|id_|account|\.(?:pem|p12|tf|ppk|pfx|jks)", re.IGNORECASE
)
# The prefilter also sees this much of the searched directory's path, enough for `/.ssh`.
DIRECTORY_SUFFIX_LENGTH = 6
UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
SECRET_FILE_WORD = re.compile(r"secret|token|credential|key\Z|\.pem\Z", re.IGNORECASE)
ENV_FILE_NAME = re.compile(r"\.env(?:[._~-].*)?|.*\.env|\.dev\.vars", re.IGNORECASE)
# Relative to the home. Anything deeper belongs to an installed package, a cache or a log.
HOME_CONFIG_PATH = re.compile(
    r"(?=\.|Library/Application Support/)(?:[^/]+/){0,4}"
    r"(?:\.?[^/.]+|[^/]*\.(?:json[c5]?|ya?ml|toml|ini|cfg|conf|cnf|config|properties|xml|hcl))"
)


def is_secret_file(facts: Facts, path: str) -> bool:
    """Return whether `path` is secret under its own name, or under the name it resolves to."""
    aliases = {path, facts.overlay.resolve_path(path)}
    return any(_is_secret_path(facts, alias) for alias in aliases)


def find_secret_files(facts: Facts, directory: str) -> Iterator[str]:
    """Yield the secret files under `directory`, or raise `AnalysisLimitError`."""
    hint_start = len(directory) - DIRECTORY_SUFFIX_LENGTH
    if is_within(directory, facts.locations.home) and not _is_in_project(facts, directory):
        hint_start = len(facts.locations.home)  # any file in a hidden directory may be secret
    for entry in search_directory(facts.disk, directory, facts.locations.is_searchable):
        if (
            entry.kind is FileKind.FILE
            and SECRET_PATH_HINT.search(entry.path, hint_start)
            and is_secret_file(facts, entry.path)
        ):
            yield entry.path


def is_env_file_name(path: str) -> bool:
    return ENV_FILE_NAME.fullmatch(os.path.basename(path)) is not None


def has_secret_name(path: str, home: str) -> bool:
    """Return whether `path` is secret, or may be, by the patterns in rules/files.toml."""
    categories = (FileCategory.SECRET, FileCategory.POSSIBLE_SECRET)
    return any(has_category(path, category, home) for category in categories) and not has_category(
        path, FileCategory.PUBLIC, home
    )


def is_home_config_path(path: str, home: str) -> bool:
    """Return whether `path` is where a program would keep its settings for the user."""
    if not is_within(path, home) or not HOME_CONFIG_PATH.fullmatch(path, len(home) + 1):
        return False
    excluded_categories = (FileCategory.PUBLIC, FileCategory.CACHE, FileCategory.MANIFEST)
    return not any(has_category(path, category, home) for category in excluded_categories)


def is_credential_store(facts: Facts, path: str) -> bool:
    """Return whether `path` is a key file or a store outside the project: secret as a whole."""
    path = facts.overlay.resolve_path(path)
    if is_env_file_name(path) or _is_in_project(facts, path):
        return False
    return facts.locations.has_category(path, FileCategory.SECRET)


def read_project_env_file(facts: Facts, path: str) -> str | None:
    """Return the text of `path` if it is a project's env file that the call does not change."""
    real_path = facts.overlay.resolve_path(path)
    if not is_env_file_name(real_path) or not _is_in_project(facts, real_path):
        return None
    if facts.overlay.get_changes(path) or facts.overlay.get_changes(real_path):
        return None
    return facts.disk.read_text(real_path)


def is_plain_env_file(facts: Facts, path: str) -> bool:
    """Return whether `path` is the project's env file, and its redacted view would mask nothing."""
    text = read_project_env_file(facts, path)
    return text is not None and not find_view_masks(text, is_credential_file=True)


def create_file_view(facts: Facts, path: str) -> str | None:
    """Return the redacted view of `path`, or None if it is not a readable text file."""
    real_path = facts.overlay.resolve_path(path)
    if is_within(real_path, "/proc"):  # `/proc/self` would describe callfence's own process
        return None
    text = read_secret_text(facts.disk, real_path)
    if text is None:
        return None
    return create_view(text, is_credential_file(facts, path))


def read_secret_text(disk: FileSystem, path: str) -> str | None:
    """Like `disk.read_text`, but it also decodes UTF-16, which `grep` and shells do not."""
    text = disk.read_text(path)
    if text is None and disk.read_prefix(path, len(codecs.BOM_UTF16)) in UTF16_BOMS:
        content = disk.read_prefix(path, MAX_FILE_BYTES) or b""
        text = escape_reserved(decode_secret_text(content))
    return text and text.replace("\0", "")  # PowerShell's `>>` appends UTF-16 to any file


def decode_secret_text(content: bytes) -> str:
    return content.decode("utf-16" if content.startswith(UTF16_BOMS) else "utf-8-sig", "replace")


def is_credential_file(facts: Facts, path: str) -> bool:
    """Return whether `path` exists to hold secrets, as opposed to settings that include some."""
    names = {path, facts.overlay.resolve_path(path)}
    return any(
        facts.locations.has_category(name, FileCategory.SECRET)
        or SECRET_FILE_WORD.search(os.path.basename(name))
        for name in names
    )


def is_test_file(facts: Facts, path: str) -> bool:
    """The directories above the project do not count, even if one is named `test`."""
    short_path = abbreviate_path(path, facts.locations.project_dir, facts.locations.home)
    return facts.locations.has_category(short_path, FileCategory.TEST)


def _is_in_project(facts: Facts, path: str) -> bool:
    """A project directory that contains the home directory does not delimit a project."""
    project_dir = facts.locations.project_dir
    return is_within(path, project_dir) and not is_within(facts.locations.home, project_dir)


def _is_secret_path(facts: Facts, path: str) -> bool:
    home = facts.locations.home
    if not has_secret_name(path, home):
        if not is_home_config_path(path, home) or _is_in_project(facts, path):
            return False
        return holds_credential(facts.disk.read_text(path) or "")
    if facts.disk.path_exists(f"{path}/pyvenv.cfg"):  # a virtual environment named `.env`
        return False
    is_secret_by_name = facts.locations.has_category(path, FileCategory.SECRET)
    text = facts.disk.read_text(path)
    if text is None:
        return is_secret_by_name
    if "PRIVATE KEY" in text or any(find_secret_assignments(text)):
        return True
    # A file with no recognizable secret is public once it is committed.
    return is_secret_by_name and not _is_committed(facts, path)


def _is_committed(facts: Facts, path: str) -> bool:
    repository = facts.repositories.find_repository(path)
    return repository is not None and repository.get_statuses(path) == {}
