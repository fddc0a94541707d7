"""The registry of program handlers. A spec names one as `handler = "<group>.<key>"`."""

from collections.abc import Callable, Mapping
from functools import cache

from callfence.analysis.runtime.context import Handler
from callfence.analysis.specs.catalog import load_catalog
lazy from callfence.analysis.code.javascript import HANDLERS as CODE_JAVASCRIPT
lazy from callfence.analysis.code.python import HANDLERS as CODE_PYTHON
lazy from callfence.analysis.code.text_processors import HANDLERS as CODE_TEXT_PROCESSORS
lazy from callfence.analysis.programs.agents import HANDLERS as AGENTS
lazy from callfence.analysis.programs.android import HANDLERS as ANDROID
lazy from callfence.analysis.programs.archives import HANDLERS as ARCHIVES
lazy from callfence.analysis.programs.compressors import HANDLERS as COMPRESSORS
lazy from callfence.analysis.programs.containers import HANDLERS as CONTAINERS
lazy from callfence.analysis.programs.converters import HANDLERS as CONVERTERS
lazy from callfence.analysis.programs.copying import HANDLERS as COPYING
lazy from callfence.analysis.programs.field_filters import HANDLERS as FIELD_FILTERS
lazy from callfence.analysis.programs.file_servers import HANDLERS as FILE_SERVERS
lazy from callfence.analysis.programs.files import HANDLERS as FILES
lazy from callfence.analysis.programs.find import HANDLERS as FIND
lazy from callfence.analysis.programs.git.branches import HANDLERS as GIT_BRANCHES
lazy from callfence.analysis.programs.git.clean import HANDLERS as GIT_CLEAN
lazy from callfence.analysis.programs.git.configuration import HANDLERS as GIT_CONFIGURATION
lazy from callfence.analysis.programs.git.content_queries import HANDLERS as GIT_CONTENT_QUERIES
lazy from callfence.analysis.programs.git.merging import HANDLERS as GIT_MERGING
lazy from callfence.analysis.programs.git.queries import HANDLERS as GIT_QUERIES
lazy from callfence.analysis.programs.git.remotes import HANDLERS as GIT_REMOTES
lazy from callfence.analysis.programs.git.sparse_checkout import HANDLERS as GIT_SPARSE_CHECKOUT
lazy from callfence.analysis.programs.git.staging import HANDLERS as GIT_STAGING
lazy from callfence.analysis.programs.git.stash import HANDLERS as GIT_STASH
lazy from callfence.analysis.programs.git.submodules import HANDLERS as GIT_SUBMODULES
lazy from callfence.analysis.programs.git.work_tree import HANDLERS as GIT_WORK_TREE
lazy from callfence.analysis.programs.grep import HANDLERS as GREP
lazy from callfence.analysis.programs.http import HANDLERS as HTTP
lazy from callfence.analysis.programs.jobs import HANDLERS as JOBS
lazy from callfence.analysis.programs.patches import HANDLERS as PATCHES
lazy from callfence.analysis.programs.path_utilities import HANDLERS as PATH_UTILITIES
lazy from callfence.analysis.programs.processes import HANDLERS as PROCESSES
lazy from callfence.analysis.programs.remote import HANDLERS as REMOTE
lazy from callfence.analysis.programs.sed import HANDLERS as SED
lazy from callfence.analysis.programs.shells import HANDLERS as SHELLS
lazy from callfence.analysis.programs.sockets import HANDLERS as SOCKETS
lazy from callfence.analysis.programs.sql import HANDLERS as SQL
lazy from callfence.analysis.programs.sync import HANDLERS as SYNC
lazy from callfence.analysis.programs.text import HANDLERS as TEXT
lazy from callfence.analysis.programs.uploads import HANDLERS as UPLOADS
lazy from callfence.analysis.programs.version_control import HANDLERS as VERSION_CONTROL
lazy from callfence.analysis.programs.wrappers import HANDLERS as WRAPPERS
lazy from callfence.analysis.tasks.just import HANDLERS as TASKS_JUST
lazy from callfence.analysis.tasks.make import HANDLERS as TASKS_MAKE
lazy from callfence.analysis.tasks.package_managers import HANDLERS as TASKS_PACKAGE_MANAGERS

# The lambdas defer each import until a call needs that group.
HANDLER_GROUPS: Mapping[str, Callable[[], Mapping[str, Handler]]] = frozendict(
    {
        "android": lambda: ANDROID,
        "agents": lambda: AGENTS,
        "archives": lambda: ARCHIVES,
        "code_javascript": lambda: CODE_JAVASCRIPT,
        "code_python": lambda: CODE_PYTHON,
        "code_text_processors": lambda: CODE_TEXT_PROCESSORS,
        "compressors": lambda: COMPRESSORS,
        "containers": lambda: CONTAINERS,
        "converters": lambda: CONVERTERS,
        "copying": lambda: COPYING,
        "field_filters": lambda: FIELD_FILTERS,
        "file_servers": lambda: FILE_SERVERS,
        "files": lambda: FILES,
        "find": lambda: FIND,
        "git_branches": lambda: GIT_BRANCHES,
        "git_clean": lambda: GIT_CLEAN,
        "git_configuration": lambda: GIT_CONFIGURATION,
        "git_content_queries": lambda: GIT_CONTENT_QUERIES,
        "git_merging": lambda: GIT_MERGING,
        "git_queries": lambda: GIT_QUERIES,
        "git_remotes": lambda: GIT_REMOTES,
        "git_sparse_checkout": lambda: GIT_SPARSE_CHECKOUT,
        "git_staging": lambda: GIT_STAGING,
        "git_stash": lambda: GIT_STASH,
        "git_submodules": lambda: GIT_SUBMODULES,
        "git_work_tree": lambda: GIT_WORK_TREE,
        "grep": lambda: GREP,
        "http": lambda: HTTP,
        "jobs": lambda: JOBS,
        "patches": lambda: PATCHES,
        "path_utilities": lambda: PATH_UTILITIES,
        "processes": lambda: PROCESSES,
        "remote": lambda: REMOTE,
        "sed": lambda: SED,
        "shells": lambda: SHELLS,
        "sockets": lambda: SOCKETS,
        "sql": lambda: SQL,
        "sync": lambda: SYNC,
        "tasks_just": lambda: TASKS_JUST,
        "tasks_make": lambda: TASKS_MAKE,
        "tasks_package_managers": lambda: TASKS_PACKAGE_MANAGERS,
        "text": lambda: TEXT,
        "uploads": lambda: UPLOADS,
        "version_control": lambda: VERSION_CONTROL,
        "wrappers": lambda: WRAPPERS,
    }
)


@cache
def get_handler(name: str) -> Handler:
    """Return the handler `name`. Raises `LookupError` if it is not registered."""
    group, _, key = name.partition(".")
    handlers = HANDLER_GROUPS[group]() if group in HANDLER_GROUPS else {}
    if key not in handlers:
        raise LookupError(f"a program spec names the unregistered handler {name!r}")
    return handlers[key]


def load_all_handlers() -> None:
    """Import every handler that a built-in spec names. Raises `LookupError` for a missing one."""
    for program in load_catalog().values():
        if program.handler:
            get_handler(program.handler)
