"""The context in which one command is analyzed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypedDict, Unpack

from callfence.analysis.budget import Budget
from callfence.analysis.shell.metadata import ExpansionMetadata
from callfence.analysis.shell.session import ShellSession
from callfence.analysis.specs.catalog import Catalog
from callfence.analysis.specs.command_line import CommandLine
from callfence.facts.workspace import Facts
from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect, UnknownEffect, create_effect
from callfence.model.symbols import SymbolTable
from callfence.model.taint import TaintSource

# Takes a command's context, reports its effects, and returns its symbolic standard output.
type Handler = Callable[[CommandContext], str]


class Scope(NamedTuple):
    """What a command passes on to the commands that it starts."""

    cwd: str
    stdin: str = ""
    env: Mapping[str, str | None] = frozendict()  # set by the call itself; None is unset
    script_path: str = ""  # the file whose code is being evaluated
    remote_host: str = ""
    # By path in the container: the local directory behind it; the same path for a named volume;
    # or an empty string for storage that is discarded with the container.
    mounts: Mapping[str, str] = frozendict()
    is_direct: bool = True  # see `Command.is_direct`
    is_speculative: bool = False  # see `Command.is_speculative`


class ScopeChanges(TypedDict, total=False):
    cwd: str
    stdin: str
    env: Mapping[str, str | None]
    script_path: str
    remote_host: str
    mounts: Mapping[str, str]
    is_direct: bool
    is_speculative: bool


class Executor(Protocol):
    """Lets a handler evaluate nested commands without importing the other handlers."""

    def dispatch_command(self, context: CommandContext) -> str: ...

    def evaluate_script(
        self,
        context: CommandContext,
        script: str,
        args: Sequence[str],
        stdin: str,
        may_be_zsh: bool,
    ) -> str: ...


@dataclass(kw_only=True, eq=False, repr=False)
class AnalysisState:
    """The mutable state that all the commands of one call share."""

    facts: Facts
    catalog: Catalog
    executor: Executor
    session: ShellSession
    commands: list[Command]  # indexed by `Command.order`
    # The first command whose output held each secret, which is the one to name in a denial.
    secret_printers: dict[TaintSource, Command] = field(default_factory=dict)
    loaded_scripts: set[str] = field(default_factory=set)
    git_config: dict[str, str] = field(default_factory=dict)  # the keys that the call has set
    git_branches: dict[str, str] = field(default_factory=dict)  # where it has moved each HEAD


@dataclass(frozen=True, eq=False, repr=False)
class CommandContext:
    """Every string here may be symbolic."""

    state: AnalysisState
    command: Command
    args: CommandLine
    expansion: ExpansionMetadata
    scope: Scope

    @property
    def facts(self) -> Facts:
        return self.state.facts

    @property
    def symbols(self) -> SymbolTable:
        return self.state.facts.symbols

    @property
    def budget(self) -> Budget:
        return self.state.session.budget

    def with_scope(self, **changes: Unpack[ScopeChanges]) -> CommandContext:
        scope = self.scope._replace(**changes)
        return CommandContext(self.state, self.command, self.args, self.expansion, scope)

    def with_variables(self, variables: Mapping[str, str | None]) -> CommandContext:
        """Return this context with `variables` added to its environment."""
        return self.with_scope(env={**self.scope.env, **variables}) if variables else self

    def add_effect(self, effect: Effect) -> None:
        self.state.facts.effect_log.add_effect(effect)

    def report_effect(self, kind: EffectKind, target: str = "") -> None:
        """Report an effect of this command that needs no field other than `target`."""
        self.add_effect(create_effect(kind, self.command, target))

    def report_unknown(self, kind: EffectKind, cause: str) -> None:
        """Report one of the `unknown.*` effects."""
        self.add_effect(UnknownEffect(kind, self.command, cause=cause))
