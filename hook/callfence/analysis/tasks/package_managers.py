"""npm, pnpm, yarn and bun: the scripts in `package.json`, and the binaries of packages."""

import re
import shlex
from collections.abc import Sequence
from itertools import product

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command, run_shell
from callfence.analysis.runtime.paths import change_directory, resolve_path
from callfence.analysis.runtime.scripts import enter_script
from callfence.analysis.tasks.common import is_recursive_invocation
from callfence.analysis.tasks.workspaces import Package, find_workspace_members, select_packages
from callfence.model.globs import matches_glob
from callfence.model.symbols import UNKNOWN
lazy from callfence.analysis.code.javascript import analyze_javascript

INSTALL_SCRIPTS = ("install", "prepare")
PACK_SCRIPTS = ("prepare", "prepack", "postpack")
SCRIPTS_BY_SUBCOMMAND = frozendict(
    {"pack": PACK_SCRIPTS, "publish": ("prepublishOnly", *PACK_SCRIPTS, "publish")}
)
SOURCE_FILE = re.compile(r"^-$|\.[cm]?[jt]sx?$")
BUILTIN_SUBCOMMAND = re.compile(
    r"audit|bin|cache|config|create|info|init|link|list|login|ls|outdated|pm|remove|rm|store|"
    r"uninstall|unlink|unpublish|up|update|upgrade|view|why"
)
VERSION_SUFFIX = re.compile(r"(?<=.)@.*")
# The binary of `@scope/cli` is `scope`, and that of `@scope/name` is `name`.
PACKAGE_SCOPE = re.compile(r"^@(?P<cli_scope>[^/]+)/cli$|^@[^/]+/")


def analyze_package_manager(context: CommandContext) -> str:
    """`npm run NAME` runs a script. `pnpm`, `yarn` and `bun` fall back to a binary."""
    args = context.args
    command = context.command
    manager = command.program_name
    name = args.get_operand(0)
    if manager == "bun" and (args.has_option("--eval", "--print") or SOURCE_FILE.search(name)):
        return analyze_javascript(context)
    if command.name == "yarn" and not args.operands and not args.options:
        return run_command(context, ["yarn", "install"])
    if not args.operands or (command.name == manager and BUILTIN_SUBCOMMAND.fullmatch(name)):
        return UNKNOWN
    packages = select_packages(context)
    if manager != "npm" and not any(name in package.scripts for package in packages):
        return analyze_package_binary(context)
    return _run_scripts(context, packages, [name], args.operands[1:])


def analyze_script_shorthand(context: CommandContext) -> str:
    """`npm test` is `npm run test`."""
    script_names = context.command.name.split()[1:]
    return _run_scripts(context, select_packages(context), script_names, context.args.operands)


def analyze_npm_run_all(context: CommandContext) -> str:
    """`run-s clean 'build:*'` runs each script whose name matches an operand."""
    packages = select_packages(context)
    patterns = [operand.partition(" ")[0] for operand in context.args.operands]
    script_names = [
        name
        for pattern in patterns
        for package in packages
        for name in package.scripts
        if matches_glob(name, pattern)
    ]
    return _run_scripts(context, packages, script_names)


def analyze_lifecycle_scripts(context: CommandContext) -> str:
    """Evaluate the project's own scripts that `install`, `pack` and `publish` trigger."""
    if context.args.has_option("--ignore-scripts", "--global"):
        return UNKNOWN
    subcommand = context.command.name.split()[-1]
    # Installing named packages does not run the project's install scripts.
    install_scripts = () if context.args.operands else INSTALL_SCRIPTS
    script_names = SCRIPTS_BY_SUBCOMMAND.get(subcommand, install_scripts)
    return _run_scripts(context, select_packages(context), script_names)


def analyze_yarn_workspace(context: CommandContext) -> str:
    """`yarn workspace NAME ARGS` runs `yarn ARGS` in the directory of the member NAME."""
    members = find_workspace_members(context, [context.args.get_operand(0)])
    yarn_args = context.args.operands[1:]
    if not yarn_args:
        return ""
    return _run_in_packages(context, members, ["yarn", *yarn_args])


def analyze_package_binary(context: CommandContext) -> str:
    """`npx prisma@latest ARGS` runs `prisma ARGS`."""
    args = context.args
    if args.has_option("--call", "--shell-mode"):
        return run_shell(context, args.get_value("--call") or " ".join(args.operands))
    if not args.operands:
        return UNKNOWN
    packages = select_packages(context) if args.has_option("--filter", "--recursive") else []
    argv = [_get_binary_name(args.operands[0]), *args.operands[1:]]
    return _run_in_packages(context, packages, argv)


def analyze_initializer(context: CommandContext) -> str:
    """`npm create vite@latest ARGS` runs `create-vite ARGS`."""
    if not context.args.operands:
        return UNKNOWN
    specifier, *arguments = context.args.operands
    name = VERSION_SUFFIX.sub("", specifier).rpartition("/")[2].removeprefix("@")
    return run_command(context, [f"create-{name}", *(word for word in arguments if word != "--")])


def _get_binary_name(specifier: str) -> str:
    if specifier.startswith((".", "/")):
        return specifier
    package_name = VERSION_SUFFIX.sub("", specifier)
    return PACKAGE_SCOPE.sub(lambda match: match["cli_scope"] or "", package_name)


def _run_in_packages(context: CommandContext, packages: list[Package], argv: list[str]) -> str:
    """Run `argv` in the directory of each of `packages`, or here if there are none."""
    if not packages:
        return run_command(context, argv)
    return "".join(
        run_command(change_directory(context, package.directory), argv) for package in packages
    )


def _run_scripts(
    context: CommandContext,
    packages: list[Package],
    script_names: Sequence[str],
    script_args: Sequence[str] = (),
) -> str:
    """Evaluate each script with its `pre` and `post` scripts, which get no `script_args`."""
    if is_recursive_invocation(context):
        return UNKNOWN
    prefixes = [""] if context.args.has_option("--ignore-scripts") else ["pre", "", "post"]
    output = []
    for package, name, prefix in product(packages, script_names, prefixes):
        script = package.scripts.get(prefix + name)
        if not isinstance(script, str):
            continue
        if not prefix:
            script += f" {shlex.join(script_args)}"
        output.append(run_shell(_create_script_context(context, package, prefix + name), script))
    return "".join(output) or UNKNOWN


def _create_script_context(
    context: CommandContext, package: Package, script_name: str
) -> CommandContext:
    env = {
        "npm_package_name": str(package.manifest.get("name")),
        "npm_package_version": str(package.manifest.get("version")),
        "npm_lifecycle_event": script_name,
        "INIT_CWD": resolve_path(context, "."),
    }
    script_context = enter_script(context, package.manifest_path)
    return change_directory(script_context, package.directory).with_variables(env)


HANDLERS = frozendict(
    {
        "initializer": analyze_initializer,
        "lifecycle_scripts": analyze_lifecycle_scripts,
        "npm_run_all": analyze_npm_run_all,
        "package_binary": analyze_package_binary,
        "package_manager": analyze_package_manager,
        "script_shorthand": analyze_script_shorthand,
        "yarn_workspace": analyze_yarn_workspace,
    }
)
