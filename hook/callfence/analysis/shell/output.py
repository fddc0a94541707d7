"""The standard output of a group of commands."""

from dataclasses import dataclass, field

from callfence.model.path_condition import PathCondition


@dataclass(eq=False, repr=False)
class OutputBuffer:
    """Everything that the commands may print, on any execution path, concatenated."""

    path_condition: PathCondition  # where capturing started
    chunks: list[str] = field(default_factory=list)
    is_certain: bool = True  # every path prints all of it
    exec_path: str = ""  # the file that `exec >file` has redirected it to
    unwritten_index: int = 0  # of the first chunk that has not been written to `exec_path`

    @property
    def text(self) -> str:
        return "".join(self.chunks)

    def append_text(self, text: str, path_condition: PathCondition) -> None:
        """Append `text`, which is printed if `path_condition` holds."""
        if text:
            self.chunks.append(text)
            if self.is_certain and path_condition is not self.path_condition:
                self.is_certain = path_condition.is_certain_within(self.path_condition)

    def take_unwritten_text(self) -> str:
        """Return the text appended since the last call."""
        text = "".join(self.chunks[self.unwritten_index :])
        self.unwritten_index = len(self.chunks)
        return text

    def append_buffer(self, other: OutputBuffer) -> None:
        self.append_text(other.text, other.path_condition)
        self.is_certain &= other.is_certain
