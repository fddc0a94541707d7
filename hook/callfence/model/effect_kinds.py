"""The kinds of effect: the vocabulary that program specs and policy rules share."""

from enum import StrEnum
from functools import cache
from typing import Self


class EffectKind(StrEnum):
    """The value is the name in policy files and the log. A description ends with the target."""

    description: str

    def __new__(cls, name: str, description: str = "") -> Self:
        member = str.__new__(cls, name)
        member._value_ = name
        member.description = description
        return member

    TOOL = "tool", "uses a tool of the agent (its name)"
    RUN = "run", "runs a command"
    READ = "read", "reads a file, without showing it (path)"
    SHOW = "show", "shows a file or a secret to the model (path, or none)"
    WRITE_REPLACE = "write.replace", "creates or overwrites a file (path)"
    WRITE_APPEND = "write.append", "adds to the end of a file (path)"
    WRITE_EDIT = "write.edit", "changes part of a file (path)"
    WRITE_DIRECTORY = "write.folder", "creates a directory (path)"
    WRITE_LINK = "write.link", "creates a symbolic link (path)"
    WRITE_MODE = "write.mode", "changes an owner or permissions (path)"
    DELETE = "delete", "deletes or empties a file or directory (path)"
    MOVE = "move", "moves a file or directory away (path)"
    FETCH = "fetch", "contacts a host (host)"
    SEND = "send", "sends data to a host (host)"
    CODE_FETCHED = "code.fetched", "runs code fetched from the network (host)"
    CODE_DECODED = "code.decoded", "runs code that was decoded first"
    CODE_FORK_BOMB = "code.bomb", "starts copies of itself without end"
    GIT_ADD = "git.add", "stages files (path)"
    GIT_COMMIT = "git.commit", "makes a commit (branch)"
    GIT_AMEND = "git.amend", "amends the last commit (branch)"
    GIT_MERGE = "git.merge", "merges into a branch, or merges a pull request (branch)"
    GIT_REBASE = "git.rebase", "rebases a branch (branch)"
    GIT_TAG = "git.tag", "creates a tag (tag)"
    GIT_STASH = "git.stash", "stashes changes (path)"
    GIT_DISCARD = "git.discard", "discards uncommitted edits (path)"
    GIT_DROP_STASH = "git.drop-stash", "drops stashes (stash, or none for all)"
    GIT_DROP_BRANCH = "git.drop-branch", "deletes or resets a local branch (branch)"
    GIT_PUSH_PLAIN = "git.push.plain", "pushes commits (branch)"
    GIT_PUSH_LEASE = "git.push.lease", "force pushes with a lease (branch)"
    GIT_PUSH_FORCE = "git.push.force", "force pushes or mirrors (branch)"
    GIT_PUSH_DELETE = "git.push.delete", "deletes a remote branch (branch)"
    GIT_REWRITE = "git.rewrite", "rewrites the whole history"
    GIT_EXPIRE = "git.expire", "destroys reflogs or unreachable commits"
    GIT_SKIP_HOOKS = "git.skip-hooks", "skips or switches off git hooks"
    GIT_REMOTE = "git.remote", "points a remote somewhere else (host)"
    DB_QUERY = "db.query", "reads from a database (database)"
    DB_WRITE = "db.write", "changes chosen rows in a database (database)"
    DB_SCHEMA = "db.schema", "changes a database's schema through a SQL client (database)"
    DB_DESTROY = "db.destroy", "drops, empties or flushes data (database)"
    DB_MIGRATE = "db.migrate", "runs a migration tool"
    DB_RESET = "db.reset", "resets a database with a framework's tool"
    PACKAGE_INSTALL = "package.install", "installs packages"
    PACKAGE_PUBLISH = "package.publish", "publishes a package, image or release"
    PACKAGE_UNPUBLISH = "package.unpublish", "withdraws a published package"
    INFRA_DEPLOY = "infra.deploy", "deploys or applies changes"
    INFRA_BLIND_APPLY = "infra.blind-apply", "applies infrastructure changes with no preview"
    INFRA_DESTROY = "infra.destroy", "destroys cloud, cluster or hosted resources"
    INFRA_VOLUME = "infra.volume", "removes container volumes"
    INFRA_GRANT = "infra.grant", "grants roles or access"
    INFRA_SECRET = "infra.secret", "changes stored secrets"
    INFRA_DISRUPT = "infra.disrupt", "changes DNS, drains nodes, or switches off CI or audit trails"
    NET_PUBLISH = "net.publish", "makes content public: a gist, a paste, a repository"
    NET_TUNNEL = "net.tunnel", "opens a tunnel to this machine"
    NET_SHELL = "net.shell", "hands a shell to the network"
    NET_INSECURE = "net.insecure", "switches off certificate checks permanently"
    NET_DELETE = "net.delete", "deletes data through an API (host, or MCP server)"
    APP_ERASE = "app.erase", "erases an app's data on a phone, tablet or simulator"
    SYSTEM_DEVICE = "system.device", "erases a disk, partition or volume"
    SYSTEM_POWER = "system.power", "shuts down or restarts the machine"
    SYSTEM_SECURITY = "system.security", "switches off a firewall or another protection"
    SYSTEM_SCHEDULE = "system.schedule", "changes scheduled jobs or services that start at boot"
    SYSTEM_KILL = "system.kill", "kills every process"
    SYSTEM_KILL_SHARED = "system.kill-shared", "kills every process with a common name (name)"
    SYSTEM_UNINSTALL = "system.uninstall", "removes or purges system packages"
    SYSTEM_ACCOUNT = "system.account", "changes user accounts"
    AGENT_UNSUPERVISED = "agent.unsupervised", "starts an unchecked agent, or types into its pane"
    GUARD_OFF = "guard.off", "switches off, pauses or loosens callfence"
    UNKNOWN_TARGET = "unknown.target", "destroys something that can't be determined"
    UNKNOWN_PROGRAM = "unknown.program", "runs a program that can't be determined"
    UNKNOWN_CODE = "unknown.code", "runs code that can't be read"
    UNKNOWN_LIMIT = "unknown.limit", "exceeds one of callfence's limits"
    UNKNOWN_FACT = "unknown.fact", "depends on a file or a git state that can't be read"
    UNKNOWN_TOOL = "unknown.tool", "uses an MCP tool whose name says that it destroys something"


def is_in_family(name: str, family: str) -> bool:
    """Return whether the dotted `name` is `family` or below it, as `write.edit` is for `write`."""
    return name == family or name.startswith(f"{family}.")


def _group_kinds_by_family() -> frozendict[str, list[EffectKind]]:
    """Return the kinds under each effect's name, and under every dotted prefix of it."""
    kinds_by_family: dict[str, list[EffectKind]] = {}
    for kind in EffectKind:
        family = kind.value
        while family:
            kinds_by_family.setdefault(family, []).append(kind)
            family = family.rpartition(".")[0]
    return frozendict(kinds_by_family)


KINDS_BY_FAMILY = _group_kinds_by_family()


@cache
def expand_effect_families(*families: str) -> frozenset[EffectKind]:
    """Return the kinds in these `families`. Raises `ValueError` for a family that has none."""
    kinds: set[EffectKind] = set()
    for family in families:
        if family not in KINDS_BY_FAMILY:
            raise ValueError(f"unknown effect {family!r}")
        kinds.update(KINDS_BY_FAMILY[family])
    return frozenset(kinds)


WRITE_KINDS = expand_effect_families("write")
REMOVAL_KINDS = frozenset([EffectKind.DELETE, EffectKind.MOVE])
FILE_CHANGE_KINDS = WRITE_KINDS | REMOVAL_KINDS
GIT_KINDS = expand_effect_families("git")
GIT_PUSH_KINDS = expand_effect_families("git.push")
UNKNOWN_KINDS = expand_effect_families("unknown")
