"""The message that `git commit` records."""

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import read_file


def read_commit_message(context: CommandContext) -> str:
    """Return the symbolic message, or an empty string if no option gives one."""
    args = context.args
    paragraphs = args.get_values("--message")
    paragraphs += [read_file(context, word) for word in args.get_values("--file")]
    if paragraphs:
        paragraphs += args.get_values("--trailer")
    return "\n\n".join(paragraphs)
