"""Parse a pattern entry, such as `Bash(git push *)` or `Edit(/src/**)`, into matches.

The syntax and the tool names are those of Claude Code's permission rules. Policy files use them
for every agent, and each adapter labels its calls accordingly.
"""

import re
from collections.abc import Sequence

from callfence.model.rules import Match
from callfence.policy.match_tables import parse_match_table

TOOL_NAMES = (
    *("Bash", "Monitor", "PowerShell", "Read", "Write", "Edit", "MultiEdit", "NotebookEdit"),
    *("Grep", "Glob", "WebFetch", "WebSearch", "Agent", "Workflow", "Skill", "CronCreate"),
    *("CronDelete", "CronList", "ScheduleWakeup", "AskUserQuestion", "ToolSearch"),
    *("EnterWorktree", "ExitWorktree", "SendMessage", "ListAgents", "TaskStop", "TodoWrite"),
    *("LSP", "Artifact", "RemoteTrigger"),
)
# `Task` is the former name of `Agent`.
TOOL_NAMES_BY_LOWERCASE = frozendict(
    {name.lower(): name for name in TOOL_NAMES} | {"task": "Agent"}
)
SHELL_TOOLS = ("Bash", "Monitor")
READING_TOOLS = ("Read", "Grep", "Glob")
EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
# The parameter that a specifier refers to if it names none, as in `Agent(Explore)`.
DEFAULT_PARAMETERS = frozendict({"Agent": "subagent_type", "Skill": "skill"})

PATTERN_ENTRY = re.compile(r"(?P<tool>[\w*-]+)\s*(?:\((?P<specifier>.*)\))?", re.DOTALL)
PATTERN_OPENING = re.compile(r"(?P<tool>\w+)\(")
# An MCP tool, a wildcard or a CamelCase name: not in `TOOL_NAMES`, but not an English word either.
UNLISTED_TOOL_NAME = re.compile(r"mcp__|\*|[A-Z]\w*(?:\*|[a-z][A-Z])")
# A final `:*` is the legacy form of ` *`, so `Bash(timeout:*)` is about the program `timeout`.
KNOWN_PARAMETER_PREFIX = re.compile(
    r"(?:run_in_background|dangerouslyDisableSandbox|description|timeout|file_path|url):(?!\*$)"
)
COMMAND_PARAMETER_PREFIX = re.compile(r"^command:(?!\*$)")
ANY_PARAMETER_PREFIX = re.compile(r"\w+:")
# In `git push * :*`, the colon begins a refspec.
LEGACY_WILDCARD_SUFFIX = re.compile(r"(?<!\* ):\*$")
SHELL_OPERATOR = re.compile(r"[|;>]|&&")
ROOT_RELATIVE_PATH = re.compile(r"/[^/]")


def parse_pattern(
    entry: str, pattern_root: str = "", is_denial: bool = True
) -> tuple[Match, ...] | None:
    """Return the alternative matches for `entry`, or None if it is not in pattern syntax.

    `pattern_root` is the directory that `/x` starts from, if not the project. Raises `ValueError`
    if `entry` is evidently meant as a pattern, but malformed.
    """
    entry = entry.strip()
    parts = PATTERN_ENTRY.fullmatch(entry)
    if not parts:
        opening = PATTERN_OPENING.match(entry)
        if opening and opening["tool"].lower() in TOOL_NAMES_BY_LOWERCASE:
            raise ValueError("a pattern must end with its closing bracket")
        return None
    tool = TOOL_NAMES_BY_LOWERCASE.get(parts["tool"].lower(), parts["tool"])
    if tool not in TOOL_NAMES and not UNLISTED_TOOL_NAME.match(tool):
        if entry.startswith(f"{tool}("):
            raise ValueError(f"there is no tool called {tool}")
        return None
    specifier = "*" if parts["specifier"] is None else parts["specifier"].strip()
    if not specifier:
        raise ValueError(f"write only {tool} to mean every call, or put a pattern in the brackets")
    if specifier == "*":
        return _create_tool_matches(_expand_tool_name(tool), is_denial)
    return _parse_specifier(tool, specifier, pattern_root, is_denial)


def _expand_tool_name(tool: str) -> Sequence[str]:
    """Return the globs for the tools that the bare name `tool` stands for."""
    is_mcp_server = tool.startswith("mcp__") and tool.count("__") == 1
    if is_mcp_server:
        return [tool, f"{tool}__*"]
    return EDITING_TOOLS if tool == "Edit" else [tool]


def _parse_specifier(
    tool: str, specifier: str, pattern_root: str, is_denial: bool
) -> tuple[Match, ...]:
    if KNOWN_PARAMETER_PREFIX.match(specifier):
        return _create_tool_matches([f"{tool}({specifier})"], is_denial)
    if tool in SHELL_TOOLS:
        command_pattern = COMMAND_PARAMETER_PREFIX.sub("", specifier)
        return _create_command_matches(LEGACY_WILDCARD_SUFFIX.sub(" *", command_pattern), is_denial)
    if tool in READING_TOOLS or tool in EDITING_TOOLS:
        if pattern_root and ROOT_RELATIVE_PATH.match(specifier):
            specifier = f"/{pattern_root}{specifier}"  # an absolute pattern starts with `//`
        return _create_path_matches(tool, specifier, is_denial)
    if tool == "WebFetch":
        return _create_host_matches(specifier, is_denial)
    # A skill's name may itself contain a colon: `Skill(plugin:name)`.
    if tool == "Skill" or not ANY_PARAMETER_PREFIX.match(specifier):
        specifier = f"{DEFAULT_PARAMETERS.get(tool, '*')}:{specifier}"
    return _create_tool_matches([f"{tool}({specifier})"], is_denial)


def _create_tool_matches(tool_patterns: Sequence[str], is_denial: bool) -> tuple[Match, ...]:
    """A denial matches the call once; a permission must cover each of the call's effects."""
    if is_denial:
        return (parse_match_table({"effect": "tool", "tool": tool_patterns}),)
    return (parse_match_table({"tool": tool_patterns}),)


def _create_command_matches(pattern: str, is_denial: bool) -> tuple[Match, ...]:
    if not is_denial:
        return (parse_match_table({"command": pattern}),)
    command_match = parse_match_table({"effect": "run", "command": pattern})
    if not SHELL_OPERATOR.search(pattern):
        return (command_match,)
    # No single command contains a pipeline or a list, so match the call's whole script too.
    return (command_match, *_create_tool_matches([f"Bash(command:{pattern})"], is_denial))


def _create_path_matches(tool: str, pattern: str, is_denial: bool) -> tuple[Match, ...]:
    if tool in EDITING_TOOLS:
        return (parse_match_table({"effect": ["write", "delete", "move"], "path": pattern}),)
    if not is_denial:
        return (parse_match_table({"effect": ["read", "show"], "path": pattern}),)
    return (
        parse_match_table({"effect": "show", "path": pattern}),
        parse_match_table({"effect": ["write", "send"], "copies": pattern}),
        parse_match_table({"effect": "write", "tool": EDITING_TOOLS, "path": pattern}),
    )


def _create_host_matches(specifier: str, is_denial: bool) -> tuple[Match, ...]:
    parameter, _, host = specifier.lower().partition(":")
    if parameter != "domain":
        raise ValueError("write it as WebFetch(domain:example.com)")
    effects = ["fetch", "send"] if is_denial else ["fetch"]
    return (parse_match_table({"effect": effects, "host": host.strip()}),)
