"""The commands that `npm run`, `make` and `just` execute."""

import json
import shutil
from dataclasses import replace

import pytest

from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN, escape_reserved

HARD_RESET = "git reset --hard"
SCRIPTS = {
    "build": "rm -rf dist && tsc",
    "reset": "prisma migrate reset --force",
    "again": "npm run -s reset",
    "all:safe": "tsc",
    "all:undo": HARD_RESET,
    "loop": "npm run loop",
    "lint": "eslint .",
    "postlint": HARD_RESET,
    "test": HARD_RESET,
    "remove-dir": "rm -rf",
    "postinstall": HARD_RESET,
}
MAKEFILE = f"""\
include tools/more.mk
OUT ?= dist
DIRS := $(addprefix ./,$(OUT)) # a comment
define wipe
@echo wiping
-$(RM) -r $(1)
endef

.PHONY: all clean
all: build Makefile
Makefile: ; $(MAKE) undo
build: ; @echo "{HARD_RESET}"
clean:
\t$(call wipe,$(DIRS))
deep: OUT = src
deep:
\tfor d in $(OUT); do \\
\t  rm -rf $$d; \\
\tdone
release: build undo
nested:
\t$(MAKE) clean
loop: loop
\t$(MAKE) loop
drop-%:
\trm -rf $*
apart:
\tcd src
\trm -f app.py
unsure:
\trm -rf $(shell wibble)
eager:
\techo $(shell {HARD_RESET})
maybe:
ifeq ($(MODE),hard)
\t{HARD_RESET}
else ifdef SOFT
\tgit status
else
\techo nothing
endif
deploy:
\techo deploying
"""
JUSTFILE = f"""\
out := "dist"
alias u := undo

build:
    echo '{HARD_RESET}'

# Remove a directory
clean dir=out:
    @rm -rf {{{{dir}}}}

[private]
undo:
    -{HARD_RESET}

release: build && undo
deep: (clean "s" )  (clean "src")

script:
    #!/usr/bin/env python3
    import shutil
    shutil.rmtree("src")

deploy:
    echo deploying
"""


@pytest.fixture(scope="module")
def task_workspace(tmp_path_factory, shared_workspace):
    workspace = replace(shared_workspace, home=tmp_path_factory.mktemp("tasks"))
    shutil.copytree(shared_workspace.home, workspace.home, dirs_exist_ok=True)
    workspace.commit_files(
        {
            "package.json": "\ufeff" + json.dumps({"scripts": SCRIPTS, "workspaces": ["apps/*"]}),
            "apps/web/package.json": json.dumps(
                {"name": "@shop/web", "scripts": {"go": HARD_RESET}}
            ),
            "apps/api/package.json": json.dumps({"name": "@shop/api", "scripts": {"go": "tsc"}}),
            "Makefile": MAKEFILE,
            "tools/more.mk": f".DEFAULT_GOAL := all\r\nundo:\r\n\t@{HARD_RESET}\r\n",
            "justfile": JUSTFILE,
        }
    )
    workspace.write_files(
        {"~/.claude/callfence.toml": 'ask = ["Bash(make deploy)", "Bash(just deploy)"]'}
    )
    return workspace


@pytest.mark.parametrize(
    ("denied", "passed"),
    [
        ("npm run reset", "npm run build"),
        ("npm run-script again", "npm run loop"),
        ("npm run lint", "npm run lint --ignore-scripts"),
        ("npx run-s build 'all:*'", "npx npm-run-all --parallel build all:safe"),
        ("npm t", "npm start"),
        ("cd src && yarn reset", "yarn missing"),
        ("npm run remove-dir -- src", "npm run remove-dir -- dist"),
        ("pnpm remove-dir src", "bun run remove-dir dist"),
        ("npm ci", "npm install left-pad"),
        ("yarn", "yarn --version"),
        ("npm run go -w apps/web", "npm run go -w apps/api"),
        ("pnpm --filter @shop/web go", "pnpm --filter api run go"),
        ("pnpm -r go", "pnpm go"),
        ("pnpm -C apps/web go", "npm --prefix apps/api run go"),
        ("yarn workspace @shop/web go", "yarn workspace @shop/api go"),
        ("npx -y prisma@6 migrate reset", "npx prisma generate"),
        ("yarn prisma migrate reset", "pnpm exec tsc --noEmit"),
        (f"npm exec -c '{HARD_RESET}'", f"npm exec -- echo '{HARD_RESET}'"),
        ("pnpm config get //registry.example.com/:_authToken", "npm config get prefix"),
        ("make undo", "make"),
        ("make -j4 release", "make -n release"),
        ("make clean OUT=src", "make clean"),
        ("OUT=src make clean", "make unsure"),
        ("make nested OUT=src", "make nested"),
        ("make deep", "make loop"),
        ("make drop-src", "make drop-dist apart"),
        ("make -n eager", "make missing"),
        ("make maybe MODE=hard", "make maybe SOFT=1"),
        ("make -C tools -f more.mk undo", "make -C src undo"),
        ("just undo", "just"),
        ("just build u", "just --dry-run undo"),
        ("just release", "just --show release"),
        ("just clean src", "just clean"),
        ("just out=src clean", "just clean dist build"),
        ("cd tests && just deep", "just missing"),
        ("just script", "just --list"),
    ],
)
def test_task_verdicts(task_workspace, denied, passed):
    assert (task_workspace.get_verdict(denied), task_workspace.get_verdict(passed)) == (
        "deny",
        "pass",
    )


@pytest.mark.parametrize(
    "call", ["make build deploy", "make -s -j 4 deploy MODE=x", "just build deploy"]
)
def test_pattern_matches_each_task(task_workspace, call):
    assert task_workspace.get_verdict(call) == "ask"


@pytest.mark.parametrize(
    ("program", "name", "base", "doubling", "recipe"),
    [
        ("make", "Makefile", "a0 = xx", "a{1} = $(a{0})$(a{0})", "go:\n\techo $(a40)"),
        ("just", "justfile", "a0 := 'xx'", "a{1} := a{0} + a{0}", "go:\n  echo {{a40}}"),
    ],
)
def test_exponential_expansion_names_the_limit(workspace, program, name, base, doubling, recipe):
    workspace.write_files(
        {name: "\n".join([base, *(doubling.format(i, i + 1) for i in range(40)), recipe])}
    )
    decision = workspace.decide_call(program)
    assert decision.verdict == "ask"
    assert "more than" in decision.reason


def test_the_reason_shows_the_chain(task_workspace):
    assert "npm run reset → prisma" in task_workspace.decide_call("npm run reset").reason


@pytest.mark.parametrize(
    ("call", "effects"),
    [
        ("npm publish --tag next", {"package.publish"}),
        ("pnpm -r publish", {"package.publish"}),
        ("yarn npm publish", {"package.publish"}),
        ("npm publish --dry-run", set()),
        ("npm unpublish shop@1.0.0", {"package.unpublish"}),
        ("bun add left-pad", {"package.install"}),
    ],
)
def test_package_effects(shared_workspace, call, effects):
    names = {effect.kind for effect in shared_workspace.decide_call(call).effects}
    assert {name for name in names if name.startswith("package.")} == effects


def test_an_included_makefile_that_is_not_read_may_set_anything(workspace):
    generated = "# Generated by configure.\ntop = .\nall:\n" + "# padding\n" * 3000
    handwritten = "include Makefile\nfresh:\n\tcd $(top) && rm -rf Documents\nwipe:\n\trm -r src\n"
    workspace.commit_files({"GNUmakefile": handwritten, "Makefile": generated})
    assert [workspace.get_verdict(f"make {goal}") for goal in ("", "fresh", "wipe")] == [
        "pass",
        "pass",
        "deny",
    ]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("packages:\n  - 'apps/*'\n", "deny"),
        ("packages: [apps/*]\n", "deny"),
        ("packages: [libs/*]\nonlyBuiltDependencies:\n  - apps/*\n", "pass"),
        ("packages:\n  - apps/*\n]", "pass"),
    ],
)
def test_pnpm_workspace_members(workspace, text, verdict):
    manifest = json.dumps({"name": "web", "scripts": {"go": HARD_RESET}})
    workspace.commit_files({"pnpm-workspace.yaml": text, "apps/web/package.json": manifest})
    assert workspace.get_verdict("pnpm -r go") == verdict


def test_json_escape_in_a_script_is_never_a_symbol(workspace):
    workspace.commit_files({"package.json": json.dumps({"scripts": {"go": f"rm -r a{UNKNOWN}"}})})
    effects = workspace.analyze_call("npm run go").effects
    targets = [effect.target for effect in effects if effect.kind is EffectKind.DELETE]
    assert targets == [escape_reserved(f"{workspace.project_dir}/a{UNKNOWN}")]
