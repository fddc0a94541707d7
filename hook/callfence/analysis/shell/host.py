"""Everything that the shell needs from outside itself."""

from collections.abc import Sequence
from typing import Protocol, Self

from callfence.analysis.shell.metadata import ExpansionMetadata
from callfence.analysis.shell.state import ExitStatus, ShellState
from callfence.facts.filesystem import FileKind


class ShellHost(Protocol):
    """One command, on whose behalf the shell evaluates code. Any text may be symbolic."""

    @property
    def script_path(self) -> str:
        """The file that holds the code being evaluated; empty if the call itself does."""

    @property
    def next_command_order(self) -> int:
        """The `Command.order` that the next command will get."""

    def start_command(
        self, argv: Sequence[str], state: ShellState, metadata: ExpansionMetadata
    ) -> Self:
        """Record a child command or redirection, and return the host for it."""

    def execute_program(self) -> tuple[str, ExitStatus]:
        """Report the effects of this command as a program. Return its output and exit status."""

    def get_environment_variable(self, name: str) -> str | None:
        """Return the inherited value of `name`, or None if it is unset."""

    def create_environment_symbol(self) -> str:
        """Return a symbol for a listing of the whole environment."""

    def expand_glob(
        self, pattern: str, cwd: str, include_hidden: bool, globstar: bool
    ) -> list[str]:
        """Return the paths that `pattern` matches; none if they cannot be determined."""

    def get_file_kind(self, path: str) -> FileKind:
        """Return `FileKind.MISSING` also for a `path` that cannot be inspected."""

    def read_file(self, path: str) -> str:
        """Report a read of `path`, and return its content."""

    def write_file(self, path: str, content: str, is_append: bool) -> None:
        """Report a write of `content` to `path`."""

    def load_script(self, path: str) -> tuple[Self, str | None]:
        """Return the host for the commands in the script `path`, and its code if readable."""

    def prepare_code(self, code: str) -> str:
        """Report the fetched or decoded parts of `code`, and return it concretized."""

    def show_output(self, text: str) -> None:
        """Report that `text` reaches the model."""

    def report_syntax_error(self, message: str) -> None: ...

    def report_fork_bomb(self) -> None: ...
