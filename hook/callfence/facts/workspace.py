"""The bundle of query objects that analysis and policy share for one call."""

from dataclasses import dataclass, field
from functools import partial

from callfence.facts.filesystem import FileSystem, LocalFileSystem
from callfence.facts.git import GitRepository
from callfence.facts.locations import LocationClassifier
from callfence.facts.overlay import FileOverlay
from callfence.facts.provenance import Provenance
from callfence.facts.repository_finder import RepositoryFactory, RepositoryFinder
from callfence.model.effect_log import EffectLog
from callfence.model.symbols import SymbolTable
from callfence.model.tool_call import ToolCall


@dataclass(frozen=True, eq=False, repr=False)
class Facts:
    """Its members cache what they read, so it must not outlive the decision on `call`."""

    call: ToolCall
    symbols: SymbolTable
    effect_log: EffectLog
    disk: FileSystem  # the state before the call
    overlay: FileOverlay  # the state after the effects in `effect_log`
    repositories: RepositoryFinder
    locations: LocationClassifier
    provenance: Provenance
    # The indices of the lines that searches select from a secret file, by (`Command.order` of the
    # command that reads it, its path).
    selected_lines: dict[tuple[int, str], frozenset[int]] = field(default_factory=dict)


def create_facts(
    call: ToolCall,
    disk: FileSystem | None = None,
    open_repository: RepositoryFactory | None = None,
) -> Facts:
    """Return `Facts` with no effects yet. The defaults query this machine's disk and git."""
    home = call.app_paths.home
    if disk is None:
        disk = LocalFileSystem()
    if open_repository is None:
        open_repository = partial(
            GitRepository, disk=disk, app_paths=call.app_paths, deadline=call.deadline
        )
    symbols = SymbolTable()
    effect_log = EffectLog()
    overlay = FileOverlay(disk, effect_log, symbols)
    repositories = RepositoryFinder(disk, overlay, open_repository)
    locations = LocationClassifier(home, call.project_dir, overlay, repositories)
    provenance = Provenance(
        call.conversation, call.authorship, disk, effect_log, overlay, repositories
    )
    return Facts(call, symbols, effect_log, disk, overlay, repositories, locations, provenance)
