"""The secrets in content that git is about to stage or commit."""

import codecs
import re
from functools import cached_property

from callfence.facts.file_categories import FileCategory
from callfence.facts.filesystem import TEXT_PROBE_BYTES
from callfence.facts.known_secrets import load_known_secrets
from callfence.facts.repository import Repository
from callfence.facts.secret_files import is_env_file_name, is_test_file
from callfence.facts.workspace import Facts
from callfence.model.limits import AnalysisLimitError
from callfence.model.paths import abbreviate_path
from callfence.model.unknown import require_known
from callfence.secrets.detection import find_secret_assignments
from callfence.secrets.formats import FormatKind, find_format_matches
from callfence.secrets.known_values import KnownSecret, find_occurrences
from callfence.secrets.masking import is_real_match

# GitHub rejects a larger file, and scanning one would take much of the decision timeout.
MAX_SCANNED_BYTES = 100_000_000
STAGED_PATCH_OPTIONS = (
    "--cached",
    "--raw",
    "--patch",
    "--unified=0",
    "--diff-filter=ACM",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--ignore-submodules=all",
    "-z",
)
RAW_ENTRY = re.compile(r":[^\0]*\0([^\0]*)\0")
FILE_HEADER = re.compile(r"(?m)^diff --git .*")
ADDED_LINE = re.compile(r"(?m)^\+(.*)")


class CommitScanner:
    """Describes the secrets in a file, in words for a denial's reason."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def scan_file(self, path: str) -> list[str]:
        """Scan `path` on disk, unless it is binary. Raises `AnalysisLimitError`."""
        disk = self._facts.disk
        content = disk.read_prefix(path, TEXT_PROBE_BYTES) or b""
        is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if b"\0" in content and not is_utf16:
            return []
        if len(content) == TEXT_PROBE_BYTES:
            content = disk.read_prefix(path, MAX_SCANNED_BYTES + 1) or b""
        if len(content) > MAX_SCANNED_BYTES:
            raise AnalysisLimitError(f"it stages a text file over {MAX_SCANNED_BYTES:,} bytes")
        return self.scan_text(path, content.decode("utf-16" if is_utf16 else "utf-8", "replace"))

    def scan_text(self, path: str, text: str) -> list[str]:
        """Scan `text`, which is content of `path`. A test may hold keys, but not the user's own."""
        if not text:
            return []
        locations = self._facts.locations
        short_path = abbreviate_path(path, locations.project_dir, locations.home)
        names = [
            secret.name
            for secret in self._known_secrets
            if secret.origin != path and any(find_occurrences(text, secret))
        ]
        if not is_test_file(self._facts, path):
            names += _list_key_names(text)
        if is_env_file_name(path) and not locations.has_category(path, FileCategory.PUBLIC):
            names += [name for name, _ in find_secret_assignments(text)]
        return [f"{name} in {short_path}" for name in dict.fromkeys(names)]

    @cached_property
    def _known_secrets(self) -> list[KnownSecret]:
        """The distinctive ones, except those from a test's fixture."""
        secrets = load_known_secrets(self._facts.call)
        return [
            secret
            for secret in secrets
            if secret.encodings
            and (
                not secret.origin
                or is_env_file_name(secret.origin)
                or not is_test_file(self._facts, secret.origin)
            )
        ]


def read_staged_additions(repository: Repository) -> dict[str, str]:
    """Map each staged file to the lines that it adds. Raises `UnknownFactError`."""
    output = require_known(repository.run_query("diff", *STAGED_PATCH_OPTIONS))
    # The raw entries have unquoted names, and the patches follow in the same order.
    raw_entries, _, patch = output.partition("\0\0")
    names = RAW_ENTRY.findall(f"{raw_entries}\0")
    file_patches = FILE_HEADER.split(patch)[1:]
    return {
        f"{repository.root}/{name}": "\n".join(ADDED_LINE.findall(file_patch.partition("\n@@")[2]))
        for name, file_patch in zip(names, file_patches, strict=True)
    }


def _list_key_names(text: str) -> list[str]:
    """Name the providers' tokens and the private keys. Other formats are common in examples."""
    return [
        f"a {match.description}"
        for match in find_format_matches(text)
        if (match.provider or match.kind is FormatKind.PRIVATE_KEY) and is_real_match(text, match)
    ]
