"""Recognize the commands, paths, branches and hosts that no word list can enumerate.

Each `parse_*` function returns the conditions for one literal, or None unless the literal is
certainly of that type.
"""

import re

from callfence.model.rules import MatchKey
from callfence.policy.sentences.semantics import (
    Conditions,
    ExtensionKey,
    create_conditions,
    get_condition_values,
)
from callfence.policy.sentences.tokenizer import Token, list_subcommands
from callfence.policy.sentences.vocabulary import WordList, get_words

PATH_OR_BRANCH = re.compile(r"[\w.*@+~/-]*[\w*/]")
HOST = re.compile(r"(?:https?://)?(?P<name>(?:\*\.)?(?:[a-z0-9-]+\.)+(?P<domain>[a-z]+))/?")
SIMPLE_COMMAND = re.compile(r"[\w./~][\w./~+-]*(?: [\w./~+=:@*^-]+)*")
SCRIPT_PATH = re.compile(
    r"(?:\./)?(?:vendor/|node_modules/\.)?(?:bin|scripts?)/.*[^/*]|.+\.sh|\./(?:gradlew|mvnw)"
)
INTERPRETED_SCRIPT = re.compile(r"\w[\w/-]*\.(?P<extension>py|js)")
INTERPRETERS = frozendict({"py": ("python ", "python3 "), "js": ("node ", "bun ")})
PROGRAM_NAME = re.compile(r"\./.+|[a-z][a-z0-9-]+")
UNVERSIONED_PYTHON_PROGRAM = re.compile(r"^(pip|python)(?= |$)")
COMMAND_ARGUMENT = re.compile(r"\.|origin|--?[a-zA-Z][\w=-]*|[a-z]+:[a-z:-]+")
TRAILING_PLACEHOLDERS = re.compile(r"(?: (?:<[^<>]+>|\[[^\[\]]+\]|\.\.\.|…))+$")
EXAMPLE_OPERAND = re.compile(r" (?:[a-z]+[-_]name|foo|xyz|X|<(?:package|pkg|name|args?)s?>)$")
# With a subcommand, as in `npx prisma db push`, a sentence is about the program and not its runner.
PACKAGE_RUNNER_PREFIX = re.compile(r"^(?:npx|bunx|pnpm (?:exec|dlx)) (?=[a-z][\w-]* [a-z])")
NAMESPACED_TASK = re.compile(r"[a-z]+(?::[a-z-]+)+")
TASK_RUNNERS = ("npm run", "pnpm run", "yarn run", "bun run", "rails", "rake")
SPACED_SEPARATOR = re.compile(r" ([/|]) ")
COMMAND_WITH_OPTION = re.compile(r"[a-z][a-z0-9-]+(?: [a-z][\w:-]*)* --?[a-z].*")
EXTENSION_GLOB = re.compile(r"(\*\*/)?\*\.\w+")
MCP_TOOL_NAME = re.compile(r"mcp__[\w-]+__[\w*-]+")


def parse_program(text: str) -> Conditions | None:
    """Accept a command that starts with a known program or a script, unlike `any` or `print`."""
    first_word = text.split(" ")[0]
    if first_word in get_words(WordList.GIT_VERBS) and " -" in text:
        return _create_command_conditions(f"git {text}")
    if first_word in get_words(WordList.PROGRAMS) or SCRIPT_PATH.fullmatch(first_word):
        return _create_command_conditions(text)
    if COMMAND_WITH_OPTION.fullmatch(text) and first_word not in get_words(WordList.SUBCOMMANDS):
        return _create_command_conditions(text)
    return None


def parse_command(text: str) -> Conditions | None:
    """Accept any program after "run", and a task such as `db:push`, but not a bare `build`."""
    if NAMESPACED_TASK.fullmatch(text):
        return create_conditions(MatchKey.COMMAND, *(f"{name} {text} *" for name in TASK_RUNNERS))
    if conditions := parse_program(text):
        return conditions
    first_word = text.split(" ")[0]
    if (script := INTERPRETED_SCRIPT.fullmatch(first_word)) and SIMPLE_COMMAND.fullmatch(text):
        launchers = ("", "./", *INTERPRETERS[script["extension"]])
        return create_conditions(MatchKey.COMMAND, *(f"{name}{text} *" for name in launchers))
    if PROGRAM_NAME.fullmatch(first_word) and first_word not in get_words(WordList.SUBCOMMANDS):
        return _create_command_conditions(text)
    return None


def _create_command_conditions(text: str) -> Conditions | None:
    commands = _expand_subcommand_list(EXAMPLE_OPERAND.sub("", text))
    if not all(map(SIMPLE_COMMAND.fullmatch, commands)) or ".." in text:
        return None
    variants = {*commands, *(UNVERSIONED_PYTHON_PROGRAM.sub(r"\g<1>3", text) for text in commands)}
    variants |= {PACKAGE_RUNNER_PREFIX.sub("", text) for text in commands}
    patterns = (variant if variant.endswith("*") else f"{variant} *" for variant in variants)
    return create_conditions(MatchKey.COMMAND, *sorted(patterns))


def _expand_subcommand_list(text: str) -> list[str]:
    """Return the commands that `kubectl apply/patch` stands for."""
    command, _, last_word = SPACED_SEPARATOR.sub(r"\1", text).rpartition(" ")
    subcommands = list_subcommands(last_word)
    if not (command and subcommands) or command.split()[0] in get_words(WordList.FILE_PROGRAMS):
        return [text]
    commands = [f"{command} {subcommand}" for subcommand in subcommands]
    # `git checkout update/deps` may also name a branch.
    is_certain = get_words(WordList.SUBCOMMANDS).issuperset(subcommands)
    return commands if is_certain else [*commands, f"{command} {last_word}"]


def parse_suggested_command(text: str) -> Conditions | None:
    """Accept a command in advice, which may end in placeholders: `uv add <package>`."""
    return parse_command(TRAILING_PLACEHOLDERS.sub("", text))


def parse_parent_command(text: str) -> Conditions | None:
    """Accept a command through which something is done."""
    if not text.startswith("git "):  # `git add <file>` is no exception to `git add .`
        text = TRAILING_PLACEHOLDERS.sub("", text)
    return _replace_key(parse_command(text), MatchKey.COMMAND, MatchKey.WITHIN)


def _replace_key(
    conditions: Conditions | None, old_key: MatchKey, new_key: MatchKey
) -> Conditions | None:
    if conditions is None:
        return None
    return create_conditions(new_key, *get_condition_values(conditions, old_key))


def parse_file_name(text: str) -> Conditions | None:
    """Accept any name that the sentence itself calls a file or a directory."""
    text = re.sub(r"^\$HOME/", "~/", text)
    if not PATH_OR_BRANCH.fullmatch(text) or ".." in text or not text.strip("./*"):
        return None
    return create_conditions(MatchKey.PATH, *_list_path_patterns(text.rstrip("/")))


def _list_path_patterns(path: str) -> list[str]:
    """In a path pattern, `//` is the filesystem's root and `/` is the project's."""
    if path.startswith("/"):
        if path.split("/")[1] in get_words(WordList.ROOT_DIRECTORIES):
            return [f"/{path}"]
        return [f"/{path}", path]  # people also write /docs for the project's directory
    if path.startswith(".") and path[1:] in get_words(WordList.EXTENSIONS):
        return [f"*{path}"]
    if path.startswith("./"):
        return [path.removeprefix(".")]
    return [path]


def parse_path(text: str) -> Conditions | None:
    """Accept what can only be a path, unlike `.only`, `/api/users` or `console.log`."""
    if parse_branch(text) or text.lower() in get_words(WordList.NON_FILE_NAMES):
        return None
    return parse_file_name(text) if _has_path_syntax(text) else None


def _has_path_syntax(text: str) -> bool:
    prefixes = get_words(WordList.FILE_PREFIXES)
    if text.endswith("s") and text.removesuffix("s") in prefixes:
        return False  # "Makefiles" is a plural
    if text.startswith(("~/", "./", "$HOME/", *prefixes)):
        return True
    if text.endswith(("/", "/*", "/**")) or EXTENSION_GLOB.fullmatch(text):
        return True
    if "." in text and text.rpartition(".")[2] in get_words(WordList.EXTENSIONS):
        return True
    if "/" not in text:
        return False
    first_component = text.lstrip("/").split("/")[0]
    if first_component in get_words(WordList.DIRECTORIES) or first_component.startswith("."):
        return True
    return text.startswith("/") and first_component in get_words(WordList.ROOT_DIRECTORIES)


def parse_quoted_path(text: str) -> Conditions | None:
    """In backticks, `dist` and `internal/auth` are paths too."""
    is_relative_path = "/" in text and text[0].isalpha() and not parse_host(text.split("/")[0])
    is_file_glob = "*" in text and "." in text
    is_directory = text in get_words(WordList.DIRECTORIES)
    if not parse_branch(text) and (is_relative_path or is_file_glob or is_directory):
        return parse_file_name(text)
    return parse_path(text)


def parse_root_path(text: str) -> Conditions | None:
    """Accept a file that the sentence places in the project's root."""
    return parse_file_name(f"./{text}") if "/" not in text and parse_path(text) else None


def parse_dedicated_path(text: str) -> Conditions | None:
    """Accept a path that holds one kind of file. "Generated code in src/" is only part of src/."""
    if text.rstrip("/*").rpartition("/")[2] in get_words(WordList.GENERAL_DIRECTORIES):
        return None
    return parse_quoted_path(text)


def parse_dedicated_directory(text: str) -> Conditions | None:
    return parse_dedicated_path(text) if parse_directory(text) else None


def parse_secret_directory(text: str) -> Conditions | None:
    """Accept a directory of secrets. "Credentials in `config/`" are only a part of `config/`."""
    name = text.rstrip("/*").rpartition("/")[2]
    return parse_quoted_path(text) if name in get_words(WordList.SECRET_DIRECTORIES) else None


def parse_uploaded_dedicated_path(text: str) -> Conditions | None:
    return _replace_key(parse_dedicated_path(text), MatchKey.PATH, MatchKey.COPIES)


def parse_directory(text: str) -> Conditions | None:
    """Accept the directory in which a command runs."""
    if text.rpartition(".")[2] in get_words(WordList.EXTENSIONS):
        return None
    return _replace_key(parse_quoted_path(text), MatchKey.PATH, MatchKey.DIRECTORY)


def parse_parent_directory(text: str) -> Conditions | None:
    """Accept the directory in "Markdown files in `docs/`"."""
    conditions = parse_directory(text.rstrip("*"))
    if conditions is None:
        return None
    paths = get_condition_values(conditions, MatchKey.DIRECTORY)
    # A bare name matches at any depth, which it would not with a pattern appended.
    patterns = (path if "/" in path else f"**/{path}" for path in paths)
    return create_conditions(ExtensionKey.PARENT_DIRECTORY, *patterns)


def parse_extension_glob(text: str) -> Conditions | None:
    """Accept `*.sql` or `.sql`."""
    is_extension = text.startswith(".") and text[1:] in get_words(WordList.EXTENSIONS)
    return parse_file_name(text) if is_extension or EXTENSION_GLOB.fullmatch(text) else None


def parse_uploaded_path(text: str) -> Conditions | None:
    """Accept a path whose content is sent."""
    return _replace_key(parse_path(text), MatchKey.PATH, MatchKey.COPIES)


def parse_extension(text: str) -> Conditions | None:
    """Accept the format in "PDF files". "Log files" and "Python files" name no extension."""
    extension = text.lower()
    if extension not in get_words(WordList.FILE_FORMATS):
        return None
    return create_conditions(MatchKey.PATH, f"*.{extension}", f"*.{extension.upper()}")


def parse_branch_name(text: str) -> Conditions | None:
    """Accept any name that the sentence itself calls a branch."""
    name = text.removeprefix("origin/")
    if not PATH_OR_BRANCH.fullmatch(name):
        return None
    return create_conditions(MatchKey.TARGET, f"{name}*" if name.endswith("/") else name)


def parse_branch(text: str) -> Conditions | None:
    """Accept a conventional branch name, such as `main` or `release/1.0`."""
    first_component, slash, _ = text.removeprefix("origin/").partition("/")
    known_names = get_words(WordList.BRANCH_PREFIXES if slash else WordList.BRANCHES)
    return parse_branch_name(text) if first_component in known_names else None


def parse_environment_branch(text: str) -> Conditions | None:
    """Accept `staging`, which is a branch in a list of branches."""
    return parse_branch_name(text) if text in get_words(WordList.ENVIRONMENT_BRANCHES) else None


def parse_current_branch(text: str) -> Conditions | None:
    """Accept the branch that is checked out, rather than the one that is acted on."""
    return _replace_key(parse_branch(text), MatchKey.TARGET, MatchKey.BRANCH)


def parse_host(text: str) -> Conditions | None:
    """Accept a host name or URL. A name without a wildcard includes its subdomains."""
    host = HOST.fullmatch(text.lower())
    if not host or host["domain"] not in get_words(WordList.TOP_LEVEL_DOMAINS):
        return None
    if "*" in text:
        return create_conditions(MatchKey.HOST, host["name"])
    return create_conditions(MatchKey.HOST, host["name"], f"*.{host['name']}")


def parse_tool(text: str) -> Conditions | None:
    if text in get_words(WordList.TOOLS) or MCP_TOOL_NAME.fullmatch(text):
        return create_conditions(MatchKey.TOOL, text)
    return None


def is_command_argument(token: Token) -> bool:
    """Return whether an unquoted `token` after a program is its argument, rather than prose."""
    return (
        token.text in get_words(WordList.SUBCOMMANDS)
        or bool(list_subcommands(token.text))
        or token.text in get_words(WordList.BRANCHES)
        or COMMAND_ARGUMENT.fullmatch(token.text) is not None
    )


def is_unquoted_program(word: str) -> bool:
    return parse_program(word) is not None


def is_unquoted_command(word: str) -> bool:
    return is_unquoted_program(word) or word.startswith("./")


def is_unquoted_file_name(word: str) -> bool:
    """In "the output directory", "output" is a description rather than a name."""
    return parse_path(word) is not None or word in get_words(WordList.DIRECTORIES)


def is_unquoted_file_qualifier(word: str) -> bool:
    """The "vendor files" are those in `vendor/`, but "config files" may be anywhere."""
    return parse_path(word) is not None or word in get_words(WordList.UNAMBIGUOUS_DIRECTORIES)


def is_unquoted_path(word: str) -> bool:
    return parse_path(word) is not None


def is_unquoted_resource_name(word: str) -> bool:
    """In "the staging namespace", the word is a name; in "the wrong namespace", it is not."""
    return "-" in word or word in get_words(WordList.ENVIRONMENT_BRANCHES)


def is_unquoted_branch_name(word: str) -> bool:
    return (
        "/" in word
        or parse_branch(word) is not None
        or word in get_words(WordList.ENVIRONMENT_BRANCHES)
    )
