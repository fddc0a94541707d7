"""The secrets in the saved versions of secret files, which may no longer be on the disk."""

import os
from collections.abc import Iterable

from callfence.facts.secret_files import decode_secret_text, has_secret_name, is_env_file_name
from callfence.secrets.detection import find_file_secrets
from callfence.secrets.known_values import KnownSecret, create_known_secrets
from callfence.snapshots.content import read_small_content
from callfence.snapshots.database import Database
from callfence.snapshots.records import Change


def load_former_secrets(
    database: Database, changes: Iterable[Change], home: str
) -> list[KnownSecret]:
    """Return the secrets that files had before `changes`."""
    secrets: list[KnownSecret] = []
    for path, content_id in dict.fromkeys((item.path, item.before.content_id) for item in changes):
        if has_secret_name(path, home) and (content := read_small_content(database, content_id)):
            text = decode_secret_text(content)
            named_values = find_file_secrets(text, os.path.basename(path), is_env_file_name(path))
            secrets += create_known_secrets(named_values, path)
    return secrets
