"""One command of a call, after expansion and option parsing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from callfence.model.path_condition import PathCondition
from callfence.model.paths import join_normalized
from callfence.model.symbols import format_symbolic

REDIRECTION_OPERATORS = ("<", ">", ">>")
UNCONDITIONAL = PathCondition()
TEST_TASK_NAME = re.compile(
    r"(?<![a-z])(?:tests?|testing|e2e|specs?|ci|integration)(?![a-z])", re.IGNORECASE
)
# A task's name is among the first words of its command, as in `uv run make test`.
MAX_TASK_NAME_WORDS = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Command:
    """A program invocation, a redirection, or the tool call itself (`order` 0)."""

    argv: tuple[str, ...]  # after expansion, with options spelled as in the call
    name: str  # the program with its subcommands: "git push"
    cwd: str
    options: Mapping[str, Sequence[str]] = frozendict()  # values by canonical option name
    operands: tuple[str, ...] = ()
    # Operands that directly follow an undeclared option, and so may be its value.
    ambiguous_operand_indices: frozenset[int] = frozenset()
    env: Mapping[str, str | None] = frozendict()  # what the call exports to it; None is unset
    normal_form: str = ""  # with canonical option names: "git push --force origin main"
    parent: Command | None = None  # the wrapper, script or task that starts it
    remote_host: str = ""  # the host or container where it runs; empty if local
    is_direct: bool = True  # no sudo, ssh, alias or global option changes its meaning
    is_read_only: bool = False  # it changes nothing beyond the effects reported for it
    script_path: str = ""  # the file that contains it; empty if the call itself does
    is_speculative: bool = False  # it runs only if an unknown program executes its arguments
    order: int = 0  # its index among the call's commands
    path_condition: PathCondition = UNCONDITIONAL

    @property
    def is_program(self) -> bool:
        """Whether it invokes a program, rather than being a redirection or the tool call."""
        return self.order > 0 and self.name not in REDIRECTION_OPERATORS

    @property
    def program_name(self) -> str:
        """`name` without subcommands."""
        return self.name.partition(" ")[0]

    @property
    def is_in_container(self) -> bool:
        """Whether it runs in a container, which has its own processes, packages and loopback."""
        if not self.remote_host:
            return False
        names = [command.name for command in self.iterate_ancestry()]
        return not any("ssh" in name or name == "ansible" for name in names)

    @property
    def is_test_task(self) -> bool:
        """Whether its name says that it runs tests, as with `npm test` or `./run-e2e.sh`."""
        base_names = (word.rpartition("/")[2] for word in self.argv[:MAX_TASK_NAME_WORDS])
        return any(TEST_TASK_NAME.search(name) for name in base_names)

    def has_path_operand(self, path: str) -> bool:
        """Return whether one of its operands names the absolute, normalized `path`."""
        return any(join_normalized(self.cwd, operand) == path for operand in self.operands)

    def iterate_ancestry(self) -> Iterator[Command]:
        """Yield this command, then each ancestor, innermost first."""
        command: Command | None = self
        while command:
            yield command
            command = command.parent

    def always_precedes(self, other: Command) -> bool:
        """Return whether this command has run and succeeded whenever `other` runs."""
        is_earlier = self.order < other.order and not self.is_speculative
        return is_earlier and other.path_condition.implies_condition(self.path_condition)

    def __str__(self) -> str:
        chain = reversed(list(self.iterate_ancestry()))
        return " → ".join(format_symbolic(command.normal_form) for command in chain)
