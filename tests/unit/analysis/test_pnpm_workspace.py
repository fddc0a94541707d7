"""The parsing of pnpm-workspace.yaml."""

import pytest

from callfence.analysis.tasks.workspaces import parse_pnpm_workspace
from callfence.model.symbols import UNKNOWN, escape_reserved


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("packages:\n  - 'apps/*'  # a comment\n  - libs/**\n", ["apps/*", "libs/**"]),
        ("packages: [apps/*, 3, [nested]]", ["apps/*"]),
        ("packages: []\nonlyBuiltDependencies:\n  - esbuild\n", []),
        (f"# {escape_reserved(UNKNOWN)}\npackages: [apps/*]", ["apps/*"]),
        ('packages: ["\\U00040000"]', [escape_reserved(UNKNOWN)]),
        ("onlyBuiltDependencies:\n  - esbuild\n", None),
        ("- apps/*", None),
        ("packages: apps", None),
        ("packages: [apps/*", None),
        ("packages: [2020-99-99]", None),
        ("packages: [!!bool maybe]", None),
        ("packages: [!!timestamp never]", None),
    ],
)
def test_only_the_packages_list_counts(text, expected):
    assert parse_pnpm_workspace(text) == expected
