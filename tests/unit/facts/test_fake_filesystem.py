"""Facts over an in-memory filesystem and repository: no path here exists on disk."""

import posixpath
from dataclasses import dataclass

import pytest

from callfence.facts import traversal
from callfence.facts.filesystem import DirectoryEntry, FileKind
from callfence.facts.locations import Location
from callfence.facts.loss.detection import MAX_SEARCHED_LOSSES, find_losses
from callfence.facts.secret_files import find_secret_files
from callfence.facts.taint import FINDERS, TaintCategory, find_tainted_data
from callfence.facts.workspace import create_facts
from callfence.model.app_paths import AppPaths
from callfence.model.command import Command
from callfence.model.decision import PathEvidence, TextEvidence
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import DataEffect, DeleteEffect, WriteEffect
from callfence.model.git_status import GitStatus
from callfence.model.paths import iterate_parents
from callfence.model.taint import ENVIRONMENT_TAINT, TaintKind, TaintSource
from callfence.model.tool_call import ToolCall, ToolLabel
from callfence.model.unknown import Unknown, UnknownCause

HOME = "/fake/home"
PROJECT_DIR = f"{HOME}/app"
PROJECT_FILES = {
    ".env": "API_TOKEN=fake-Pw93kTz6Yb41Hs8Qe5\n",
    "package.json": "{}\n",
    "dist/bundle.js": "0\n",
    "src/app.py": "print(1)\n",
    "src/app.log": "started\n",
    "src/empty.py": "",
}


class FakeFileSystem:
    """Regular files and their parent directories, all older than the conversation."""

    def __init__(self, files):
        self.files = files
        self.directories = {parent for path in files for parent in iterate_parents(path)}

    def get_kind(self, path):
        if path in self.files:
            return FileKind.FILE
        is_directory = self.resolve_path(path) in self.directories
        return FileKind.DIRECTORY if is_directory else FileKind.MISSING

    def path_exists(self, path):
        return self.get_kind(path) is not FileKind.MISSING

    entry_exists = is_readable = path_exists

    def is_symlink(self, path):
        return False

    def is_executable(self, path):
        return False

    def resolve_path(self, path):
        return posixpath.normpath(path)

    def read_prefix(self, path, size):
        return self.files[path].encode()[:size] if path in self.files else None

    def read_text(self, path):
        return self.files.get(path)

    def list_directory(self, path):
        return [
            DirectoryEntry(posixpath.basename(child), child, self.get_kind(child), False)
            for child in sorted({*self.files, *self.directories} - {"/"})
            if posixpath.dirname(child) == self.resolve_path(path)
        ]

    def get_modification_time(self, path):
        return 1 if self.path_exists(path) else 0

    get_birth_time = get_modification_time


@dataclass
class FakeRepository:
    statuses: dict | Unknown
    root = PROJECT_DIR
    git_dir = f"{PROJECT_DIR}/.git"
    submodule_paths = ()

    def get_statuses(self, path):
        return self.statuses


def create_fake_facts(files=PROJECT_FILES, repository=None):
    if repository:
        files = files | {".git/HEAD": ""}
    disk = FakeFileSystem({f"{PROJECT_DIR}/{name}": text for name, text in files.items()})
    call = ToolCall(
        operations=(),
        label=ToolLabel("Bash"),
        cwd=PROJECT_DIR,
        project_dir=PROJECT_DIR,
        app_paths=AppPaths.from_home(HOME),
    )
    return create_facts(call, disk, lambda root: repository)


def create_command(name, order=1):
    return Command(argv=(name,), name=name, cwd=PROJECT_DIR, order=order)


def find_delete_losses(facts, name, **fields):
    command = create_command("rm", order=2)
    path = f"{PROJECT_DIR}/{name}"
    effect = DeleteEffect(EffectKind.DELETE, command, path, is_recursive=True, **fields)
    facts.effect_log.add_effect(effect)
    return find_losses(facts, effect)


def test_source_files_are_losses_but_build_output_is_not():
    facts = create_fake_facts()
    assert find_delete_losses(facts, "src") == [PathEvidence(f"{PROJECT_DIR}/src/app.py")]
    assert find_delete_losses(facts, "dist") == []


def test_earlier_copy_prevents_loss():
    facts = create_fake_facts()
    copy = WriteEffect(
        EffectKind.WRITE_REPLACE,
        create_command("cp"),
        f"{HOME}/backup",
        source_path=f"{PROJECT_DIR}/src",
    )
    facts.effect_log.add_effect(copy)
    assert facts.overlay.get_kind(f"{HOME}/backup") is FileKind.DIRECTORY
    assert find_delete_losses(facts, "src") == []
    assert not facts.overlay.path_exists(f"{PROJECT_DIR}/src")


def test_empty_status_set_selects_no_file():
    assert find_delete_losses(create_fake_facts(), "src", git_statuses=frozenset()) == []


@pytest.mark.parametrize(
    ("statuses", "expected_names"),
    [
        ({}, []),
        ({f"{PROJECT_DIR}/src/app.py": GitStatus.EDITED}, ["src/app.py"]),
        ({f"{PROJECT_DIR}/src/app.py": GitStatus.DELETED}, []),
    ],
)
def test_losses_follow_repository_statuses(statuses, expected_names):
    facts = create_fake_facts(repository=FakeRepository(statuses))
    expected = [PathEvidence(f"{PROJECT_DIR}/{name}") for name in expected_names]
    assert find_delete_losses(facts, "src") == expected


def test_unknown_status_is_a_loss_that_names_its_cause():
    repository = FakeRepository(Unknown(UnknownCause.TIMEOUT, "git timed out"))
    expected = PathEvidence(f"{PROJECT_DIR}/src", "assumed, because git timed out")
    assert find_delete_losses(create_fake_facts(repository=repository), "src") == [expected]


def test_loss_search_stops_at_limit():
    facts = create_fake_facts({f"notes/{index}.md": "text" for index in range(20)})
    assert len(find_delete_losses(facts, "notes")) == MAX_SEARCHED_LOSSES


def test_directory_too_large_to_search_is_a_loss(monkeypatch):
    monkeypatch.setattr(traversal, "MAX_VISITED_ENTRIES", 2)
    facts = create_fake_facts({f"runs/{index}.log": "text" for index in range(3)})
    assert find_delete_losses(facts, "runs") == [
        PathEvidence(f"{PROJECT_DIR}/runs", "assumed, because it reaches more than 2 files")
    ]


def test_secret_files_and_environment_are_tainted_data():
    facts = create_fake_facts()
    assert list(find_secret_files(facts, PROJECT_DIR)) == [f"{PROJECT_DIR}/.env"]
    sources = [TaintSource(TaintKind.FILE, f"{PROJECT_DIR}/{name}") for name in PROJECT_FILES]
    effect = DataEffect(
        EffectKind.SEND,
        create_command("curl"),
        "example.test",
        taint_sources=frozenset([*sources, ENVIRONMENT_TAINT]),
    )
    assert list(find_tainted_data(facts, effect, TaintCategory.SECRET_FILE)) == [
        PathEvidence(f"{PROJECT_DIR}/.env"),
        TextEvidence("the environment"),
    ]


def test_every_taint_category_has_a_finder():
    assert set(FINDERS) == set(TaintCategory)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"{PROJECT_DIR}/src", {Location.PROJECT}),
        (PROJECT_DIR, {Location.PROJECT, Location.PROJECT_ROOT}),
        (HOME, {Location.OUTSIDE, Location.HOME, Location.PROJECT_ROOT}),
        ("/", {Location.OUTSIDE, Location.ROOT, Location.PROJECT_ROOT}),
        ("/etc", {Location.OUTSIDE, Location.SYSTEM}),
        ("/tmp", {Location.SHARED_TEMP}),
        ("/private/tmp/build", {Location.TEMP}),
    ],
)
def test_location_is_classified(path, expected):
    assert create_fake_facts().locations.classify_location(path) == expected


@pytest.mark.parametrize(
    ("pattern", "options", "expected"),
    [
        ("*", {}, ["dist", "package.json", "src"]),
        ("*v", {"include_hidden": True}, [".env"]),
        ("*/", {}, ["dist/", "src/"]),
        ("src/[^a]*", {}, ["src/empty.py"]),
        ("src/!(*.py)", {}, ["src/app.log"]),
        ("src/*.log(.N)", {}, ["src/app.log"]),
        ("**/*.js*", {"globstar": True}, ["package.json", "dist/bundle.js"]),
    ],
)
def test_glob_is_expanded(pattern, options, expected):
    disk = create_fake_facts().disk
    assert traversal.expand_glob(disk, pattern, PROJECT_DIR, **options) == expected
