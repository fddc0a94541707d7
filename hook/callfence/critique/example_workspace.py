"""A scratch home and repository, in which an example gives the same result on every machine."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from callfence.model.app_paths import AppPaths
from callfence.model.rules import Rule
from callfence.model.tool_call import SHELL_POLICY_NAME, ToolCall, ToolLabel
from callfence.policy.examples import Example

DEFAULT_BRANCH = "feature/example"
DEFAULT_TIME = datetime(2025, 6, 11, 10, 30)  # a Wednesday morning
REMOTE_CONFIG = '[remote "origin"]\n\turl = https://github.com/example/project.git\n'
FILE_CONTENT = "text\n"


def detach_from_project(rule: Rule) -> Rule:
    """Return `rule` with its paths relative to the call's project, such as the scratch one."""
    return replace(rule, environment=rule.environment._replace(root_dir=""))


@contextmanager
def create_example_workspace(example: Example) -> Iterator[ToolCall]:
    """Yield a call with no operations, in a project that has the branch and files of `example`.

    Raises `OSError` if those files can't be created.
    """
    with tempfile.TemporaryDirectory(prefix="callfence-example-") as directory:
        home = Path(directory).resolve()
        project_dir = home / "project"
        for name in (".git/objects", ".git/refs"):
            (project_dir / name).mkdir(parents=True)
        (project_dir / ".git/config").write_text(REMOTE_CONFIG)
        head = f"ref: refs/heads/{example.branch or DEFAULT_BRANCH}\n"
        (project_dir / ".git/HEAD").write_text(head, encoding="utf-8")
        for name in example.files:
            path = home / name[2:].lstrip("/") if name.startswith("~/") else project_dir / name
            is_directory = name.endswith("/")
            (path if is_directory else path.parent).mkdir(parents=True, exist_ok=True)
            if not is_directory:
                path.write_text(FILE_CONTENT)
        yield ToolCall(
            operations=(),
            label=ToolLabel(SHELL_POLICY_NAME),
            cwd=str(project_dir),
            project_dir=str(project_dir),
            app_paths=AppPaths.from_home(str(home), managed_dir=str(home / "managed")),
            env={"HOME": str(home)},
            simulated_time=DEFAULT_TIME,
        )
