"""Redirections: where a command's input comes from, and where its output goes."""

from collections.abc import Callable
from typing import NamedTuple

from callfence.analysis.shell.expansion.expander import Expander
from callfence.analysis.shell.output import OutputBuffer
from callfence.analysis.shell.parsing.syntax import Redirection
from callfence.analysis.shell.state import (
    DescriptorTarget,
    ExitStatus,
    InputDescriptor,
    OutputStream,
    ShellState,
)
from callfence.model.symbols import UNKNOWN

STDIN_DESCRIPTOR = "0"
STDOUT_DESCRIPTOR = "1"
STDERR_DESCRIPTOR = "2"
STANDARD_DESCRIPTORS = (STDIN_DESCRIPTOR, STDOUT_DESCRIPTOR, STDERR_DESCRIPTOR)
FIRST_NAMED_DESCRIPTOR = 10  # as in bash and zsh
# The content of a file that is opened for later writes. Not all of those may be followed.
OPENED_FILE_CONTENT = f"{UNKNOWN}\n"
NULL_DEVICE = "/dev/null"
WORDS_CHARGED_PER_WRITE = 10  # reporting a write costs about as much as expanding ten words


class OutputFile(NamedTuple):
    path: str
    is_append: bool


def apply_redirections(
    expander: Expander,
    redirections: list[Redirection],
    evaluate_body: Callable[[], list[ShellState]],
    is_persistent: bool = False,
) -> list[ShellState]:
    """Call `evaluate_body` with `redirections` in effect.

    With `is_persistent`, as for `exec`, the descriptors stay open afterwards.
    """
    interpreter = expander.interpreter
    original_stdin = expander.state.stdin
    outer_targets = expander.state.descriptor_targets.copy()
    table = _DescriptorTable(expander, is_persistent)
    for redirection in redirections:
        table.open_redirection(redirection)
    pipe_readers = interpreter.take_pipe_readers()
    initial_state = expander.state.create_copy()
    table.create_auxiliary_files(initial_state)
    with interpreter.capture_output() as output:
        states = evaluate_body()
    table.deliver_output(output, initial_state)
    if is_persistent:
        interpreter.exec_readers += pipe_readers
    else:
        interpreter.run_pipe_readers(pipe_readers, initial_state)

    stdin_target = table.targets.get(STDIN_DESCRIPTOR)
    # A here-document sets no target, but it replaces the string object.
    is_stdin_redirected = bool(stdin_target) or initial_state.stdin is not original_stdin
    for state in states:
        table.close_descriptors(state, outer_targets)
        if isinstance(stdin_target, InputDescriptor):
            state.descriptor_contents[stdin_target.number] = state.stdin
        if is_stdin_redirected and not is_persistent:
            state.stdin = original_stdin
        if table.may_fail_to_open and state.exit_status is ExitStatus.SUCCESS:
            state.exit_status = ExitStatus.LIKELY_SUCCESS
    return states


def write_exec_output(expander: Expander) -> None:
    """After `exec >file`, report a write of what has been printed since the last call."""
    output = expander.interpreter.output
    if output.exec_path and (text := output.take_unwritten_text()):
        _write_file(expander, expander.state, OutputFile(output.exec_path, is_append=True), text)


def _write_file(expander: Expander, state: ShellState, file: OutputFile, content: str) -> None:
    if file.path == NULL_DEVICE:
        return
    expander.budget.charge_size(WORDS_CHARGED_PER_WRITE, len(content))
    argv = [">>" if file.is_append else ">", file.path]
    host = expander.interpreter.host.start_command(argv, state, expander.metadata)
    host.write_file(file.path, content, file.is_append)


class _DescriptorTable:
    """The file descriptors of one command."""

    def __init__(self, expander: Expander, is_persistent: bool) -> None:
        self.expander = expander
        self.is_persistent = is_persistent
        self.targets: dict[str, DescriptorTarget] = {
            STDOUT_DESCRIPTOR: OutputStream.STDOUT,
            STDERR_DESCRIPTOR: OutputStream.STDERR,
        }
        self.output_files: list[OutputFile] = []  # each file opened for writing
        self.temporary_descriptors: list[str] = []  # above 2, and closed after the command
        self.may_fail_to_open = False

    def open_redirection(self, redirection: Redirection) -> None:
        expander = self.expander
        operator = redirection.operator
        is_input = operator.startswith("<")
        default_descriptor = STDIN_DESCRIPTOR if is_input else STDOUT_DESCRIPTOR
        descriptor = redirection.descriptor or default_descriptor
        if descriptor.startswith("{"):
            descriptor = self._allocate_descriptor(descriptor.strip("{}"))
        elif descriptor not in STANDARD_DESCRIPTORS and not self.is_persistent:
            self.temporary_descriptors.append(descriptor)
        if operator.startswith("<<"):
            text = expander.expand_text(redirection.word)
            self._set_input(descriptor, text + "\n" if operator == "<<<" else text)
            return

        operand = " ".join(expander.expand_arguments(redirection.word))
        target: DescriptorTarget = operand
        source = operand.removesuffix("-")  # `4>&3-` also closes descriptor 3
        if operator.endswith("&") and (source.isdecimal() or operand == "-"):
            content = expander.state.descriptor_contents.get(source)
            if content is not None:
                self._set_input(descriptor, content)
                self.targets[descriptor] = InputDescriptor(source)
                return
            target = self._get_target(source)
        else:
            if expander.metadata.pipeline_start_order is None:
                expander.metadata.pipeline_start_order = expander.host.next_command_order
            if not is_input:
                self.output_files.append(OutputFile(operand, is_append=">>" in operator))
                self.may_fail_to_open |= operand != NULL_DEVICE

        self._set_target(descriptor, target)
        if isinstance(target, str):
            expander.metadata.redirection_targets.append(target)
            if descriptor == STDIN_DESCRIPTOR or operator == "<":
                self._set_input(descriptor, self._read_input_file(target))

    def create_auxiliary_files(self, state: ShellState) -> None:
        """Report the files opened on descriptors above 2, before the command appends to them."""
        auxiliary_paths = {
            target
            for descriptor, target in self.targets.items()
            if descriptor not in STANDARD_DESCRIPTORS and target != self.targets[STDOUT_DESCRIPTOR]
        }
        for file in self.output_files:
            if file.path in auxiliary_paths:
                _write_file(self.expander, state, file, OPENED_FILE_CONTENT)
        self.output_files = [file for file in self.output_files if file.path not in auxiliary_paths]

    def deliver_output(self, output: OutputBuffer, state: ShellState) -> None:
        """Send `output` to the target of stdout, and report a write to each opened file."""
        interpreter = self.expander.interpreter
        stdout_target = self.targets[STDOUT_DESCRIPTOR]
        if self.is_persistent:
            if stdout_target is not OutputStream.STDOUT:
                interpreter.output.take_unwritten_text()
                is_file = isinstance(stdout_target, str)
                interpreter.output.exec_path = str(stdout_target) if is_file else ""
        elif stdout_target is OutputStream.STDOUT:
            interpreter.output.append_buffer(output)
        elif not isinstance(stdout_target, str):
            interpreter.host.show_output(output.text)
            if stdout_target is OutputStream.SAVED_STDOUT:
                output.is_certain = False
                interpreter.output.append_buffer(output)
        elif all(file.path != stdout_target for file in self.output_files):  # it was already open
            self.output_files.append(OutputFile(stdout_target, is_append=True))

        for file in self.output_files:
            if self.is_persistent:
                content = OPENED_FILE_CONTENT
            else:
                content = output.text if file.path == stdout_target else UNKNOWN
            if not output.is_certain:
                content += UNKNOWN
            _write_file(self.expander, state, file, content)

    def close_descriptors(
        self, state: ShellState, outer_targets: dict[str, DescriptorTarget]
    ) -> None:
        """Restore the descriptors in `state` that were open only for this command."""
        for descriptor in self.temporary_descriptors:
            state.descriptor_targets.pop(descriptor, None)
            self.expander.session.descriptor_paths.pop(descriptor, None)
            if outer_target := outer_targets.get(descriptor):
                self._record_target(state, descriptor, outer_target)

    def _allocate_descriptor(self, variable_name: str) -> str:
        """For `{name}>file`, return an unused descriptor, and store it in the variable."""
        state = self.expander.state
        open_count = len(state.descriptor_targets) + len(state.descriptor_contents)
        descriptor = str(FIRST_NAMED_DESCRIPTOR + open_count)
        self.expander.assign_variable(variable_name, descriptor)
        return descriptor

    def _set_target(self, descriptor: str, target: DescriptorTarget) -> None:
        self.targets[descriptor] = target
        state = self.expander.state
        if descriptor not in STANDARD_DESCRIPTORS:
            state.descriptor_contents.pop(descriptor, None)
            is_stdout = target is OutputStream.STDOUT
            self._record_target(
                state, descriptor, OutputStream.SAVED_STDOUT if is_stdout else target
            )
        elif self.is_persistent:
            state.descriptor_targets[descriptor] = target

    def _record_target(self, state: ShellState, descriptor: str, target: DescriptorTarget) -> None:
        state.descriptor_targets[descriptor] = target
        if isinstance(target, str):
            self.expander.session.descriptor_paths[descriptor] = target
        else:
            self.expander.session.descriptor_paths.pop(descriptor, None)

    def _get_target(self, descriptor: str) -> DescriptorTarget:
        """Return the target of `descriptor`. An unknown one counts as visible, like stderr."""
        return (
            self.targets.get(descriptor)
            or self.expander.state.descriptor_targets.get(descriptor)
            or self.expander.session.descriptor_paths.get(descriptor)
            or OutputStream.STDERR
        )

    def _read_input_file(self, path: str) -> str:
        expander = self.expander
        host = expander.host.start_command(["<", path], expander.state, expander.metadata)
        text = host.read_file(path)
        return text + "\n" if text and not text.endswith("\n") else text

    def _set_input(self, descriptor: str, text: str) -> None:
        expander = self.expander
        expander.budget.charge_text(text)
        if descriptor == STDIN_DESCRIPTOR:
            expander.state.stdin = text
        else:
            expander.state.descriptor_contents[descriptor] = text
            expander.session.pipes[f"/dev/fd/{descriptor}"] = text
