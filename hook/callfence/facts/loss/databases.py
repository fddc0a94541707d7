"""Losses from dropping or emptying a database."""

from collections.abc import Iterator

from callfence.facts.workspace import Facts
from callfence.model.decision import Evidence, PathEvidence, TextEvidence
from callfence.model.effects import DatabaseEffect, Effect


def find_database_losses(facts: Facts, effect: DatabaseEffect) -> Iterator[Evidence]:
    """A server's data always counts. A file's counts unless the file is disposable."""
    path = facts.overlay.resolve_path(effect.target)
    is_file = path.startswith("/")
    if not is_file or not _is_disposable_database(facts, effect, path):
        yield describe_database(effect)


def describe_database(effect: Effect) -> Evidence:
    """Return the most specific description available of the data that `effect` destroys."""
    if effect.summary:
        return TextEvidence(effect.summary)
    if effect.target.startswith("/"):
        return PathEvidence(effect.target)
    return TextEvidence(effect.target or "a whole database")


def _is_disposable_database(facts: Facts, effect: DatabaseEffect, path: str) -> bool:
    # `DROP TABLE IF EXISTS` on a missing file is how a schema script initializes a database.
    is_new = effect.tolerates_missing and not facts.disk.path_exists(path)
    return is_new or facts.locations.is_temporary(path) or facts.provenance.is_agent_created(path)
