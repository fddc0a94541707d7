"""What the shell learned while expanding a command, and its final arguments no longer show."""

from dataclasses import dataclass, field


@dataclass
class ExpansionMetadata:
    glob_patterns: dict[str, str] = field(default_factory=dict)  # by the argument they produced
    unset_variables: list[str] = field(default_factory=list)  # each expanded to nothing
    is_uncertain: bool = False  # a word is only the likelier of two, as in `${unknown:+word}`
    is_user_defined: bool = False  # the command name is a function or an alias
    redirection_targets: list[str] = field(default_factory=list)  # the paths that it opens
    # `Command.order` of the first command that may still be reading when this one opens a file for
    # writing: the start of its pipeline, or its first redirection. None if it has neither.
    pipeline_start_order: int | None = None
