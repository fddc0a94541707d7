"""Effects: what a command is predicted to do. Each class adds the fields that its kinds have."""

from dataclasses import dataclass

from callfence.model.command import Command
from callfence.model.effect_kinds import WRITE_KINDS, EffectKind
from callfence.model.git_status import GitStatus
from callfence.model.taint import TaintSource

HTTP_METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
READ_ONLY_KINDS = (EffectKind.READ, EffectKind.SHOW, EffectKind.FETCH, EffectKind.DB_QUERY)


@dataclass(frozen=True, eq=False)
class Effect:
    kind: EffectKind
    command: Command
    target: str = ""  # an absolute path, a host, a branch or a database; may be symbolic

    @property
    def may_change_state(self) -> bool:
        """Whether it may change or send something, including in ways that are not analyzed."""
        if self.kind is EffectKind.RUN:
            return not self.command.is_read_only
        return self.kind not in READ_ONLY_KINDS

    @property
    def summary(self) -> str:
        """Text that identifies it better than `target` does, or an empty string."""
        return ""


@dataclass(frozen=True, eq=False, kw_only=True)
class ToolEffect(Effect):
    """The tool call itself. `target` is the name by which policy refers to the tool."""

    is_mcp: bool = False
    is_internal: bool = False  # the agent's own bookkeeping, such as a task list

    @property
    def may_change_state(self) -> bool:
        return self.is_mcp


@dataclass(frozen=True, eq=False, kw_only=True)
class PathEffect(Effect):
    """An effect whose `target` is a path."""

    is_recursive: bool = False
    glob_root: str = ""  # the directory whose entries a glob selects, if it selects them all


@dataclass(frozen=True, eq=False, kw_only=True)
class DataEffect(Effect):
    """An effect that transfers data to the model, a file, the git index or a host."""

    content: str | None = None  # symbolic text; None if it is not modelled
    taint_sources: frozenset[TaintSource] = frozenset()


@dataclass(frozen=True, eq=False, kw_only=True)
class RequestEffect(DataEffect):
    """A network request. `target` is the host."""

    url: str = ""
    method: str = ""  # in uppercase; empty if the protocol is not HTTP


@dataclass(frozen=True, eq=False, kw_only=True)
class CommitEffect(Effect):
    message: str = ""  # symbolic text; empty if the command reuses one or opens an editor


@dataclass(frozen=True, eq=False, kw_only=True)
class ShowEffect(PathEffect, DataEffect):
    """Output that reaches the model. `target` is empty unless it comes from a file."""

    @property
    def shows_local_file(self) -> bool:
        """Whether the content is that of `target` on disk, not of a revision or another host."""
        command = self.command
        return bool(self.target) and not command.remote_host and command.program_name != "git"


@dataclass(frozen=True, eq=False, kw_only=True)
class WriteEffect(PathEffect, DataEffect):
    source_path: str = ""  # the file that a copy duplicates or a link points to
    replaced_text: str = ""  # for `write.edit`: the text that `content` replaces
    replaces_all: bool = False  # for `write.edit`: every occurrence, rather than the first
    is_unrelated: bool = False  # `content` is known not to be a new version of `target`


@dataclass(frozen=True, eq=False, kw_only=True)
class DeleteEffect(PathEffect):
    # Set when git deletes: only files with these statuses can be lost. None selects every file.
    git_statuses: frozenset[GitStatus] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class MoveEffect(PathEffect):
    destination: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class WorkTreeEffect(PathEffect, DataEffect):
    """git stages, stashes or discards the files under `target` that have `git_statuses`."""

    git_statuses: frozenset[GitStatus] = frozenset()


@dataclass(frozen=True, eq=False, kw_only=True)
class RefEffect(Effect):
    """git deletes or resets the branch or stash `target`. An empty stash name means all."""

    repository_root: str = ""
    new_revision: str = ""  # where a branch is reset to; empty if it is deleted


@dataclass(frozen=True, eq=False, kw_only=True)
class DatabaseEffect(Effect):
    """`target` is a database file's path, a server, or empty if unknown."""

    statements: str | None = None  # symbolic text; None if it is not modelled
    statement_summary: str = ""
    tolerates_missing: bool = False  # the statement has `IF EXISTS`

    @property
    def summary(self) -> str:
        return self.statement_summary


@dataclass(frozen=True, eq=False, kw_only=True)
class UnknownEffect(Effect):
    """A part of the call that analysis could not interpret."""

    cause: str = ""

    @property
    def summary(self) -> str:
        return self.cause


# Kinds that are not listed use the base class.
EFFECT_CLASSES: frozendict[EffectKind, type[Effect]] = frozendict(
    {
        **dict.fromkeys(WRITE_KINDS, WriteEffect),
        EffectKind.TOOL: ToolEffect,
        EffectKind.READ: PathEffect,
        EffectKind.SHOW: ShowEffect,
        EffectKind.DELETE: DeleteEffect,
        EffectKind.MOVE: MoveEffect,
        EffectKind.FETCH: DataEffect,
        EffectKind.SEND: DataEffect,
        EffectKind.GIT_ADD: WorkTreeEffect,
        EffectKind.GIT_STASH: WorkTreeEffect,
        EffectKind.GIT_DISCARD: WorkTreeEffect,
        EffectKind.GIT_DROP_STASH: RefEffect,
        EffectKind.GIT_DROP_BRANCH: RefEffect,
        EffectKind.DB_QUERY: DatabaseEffect,
        EffectKind.DB_WRITE: DatabaseEffect,
        EffectKind.DB_SCHEMA: DatabaseEffect,
        EffectKind.DB_DESTROY: DatabaseEffect,
        EffectKind.UNKNOWN_TARGET: UnknownEffect,
        EffectKind.UNKNOWN_PROGRAM: UnknownEffect,
        EffectKind.UNKNOWN_CODE: UnknownEffect,
        EffectKind.UNKNOWN_LIMIT: UnknownEffect,
        EffectKind.UNKNOWN_FACT: UnknownEffect,
    }
)
PATH_KINDS = frozenset(kind for kind, cls in EFFECT_CLASSES.items() if issubclass(cls, PathEffect))


def create_effect(kind: EffectKind, command: Command, target: str = "") -> Effect:
    """Return an instance of the class for `kind`, with that class's default fields."""
    return EFFECT_CLASSES.get(kind, Effect)(kind, command, target)


def get_effect_taint(effect: Effect) -> frozenset[TaintSource]:
    """Return the taint sources of the data that `effect` transfers, if it transfers any."""
    return effect.taint_sources if isinstance(effect, DataEffect) else frozenset()
