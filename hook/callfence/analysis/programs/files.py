"""Programs that create, overwrite and remove files."""

import os

from callfence.analysis.runtime.argument_matching import is_dry_run
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import get_variable
from callfence.analysis.runtime.file_access import (
    add_path_effect,
    create_directory,
    delete_path,
    read_file,
    write_file,
)
from callfence.analysis.runtime.paths import (
    find_glob_matches,
    get_glob_root,
    is_file,
    path_exists,
    resolve_path,
)
from callfence.analysis.runtime.truncation import report_truncated_input
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import WriteEffect
from callfence.model.symbols import UNKNOWN, is_concrete

ALWAYS_RECURSIVE_PROGRAMS = ("rimraf", "del-cli")
VIRTUAL_DEVICE_PREFIXES = ("/dev/loop", "/dev/shm")
RANDOM_DEVICES = ("/dev/urandom", "/dev/random")
TEMP_DIRECTORY_VARIABLES = frozenset(["TMPDIR", "TMP", "TEMP"])
# By program, since `-n` sets a label or a name format for other filesystems.
MKFS_DRY_RUN_OPTIONS = frozendict(
    {"mke2fs": "-n", "mkfs.ext2": "-n", "mkfs.ext3": "-n", "mkfs.ext4": "-n", "mkfs.xfs": "-N"}
)
# With one of these, ssh-keygen works on an existing key instead of generating one.
KEY_MANAGEMENT_OPTIONS = ("-l", "-y", "-p", "-R", "-F", "-Y", "-e")


def analyze_rm(context: CommandContext) -> str:
    args = context.args
    if not args.spec.has_bsd_variant and is_dry_run(context):
        return ""
    has_recursive_option = args.has_option("--recursive")
    is_recursive = has_recursive_option or args.name in ALWAYS_RECURSIVE_PROGRAMS
    for word in args.operands:
        delete_path(context, _restore_temp_directory(context, word), is_recursive)
    # The agent's shell may define a variable that the hook's environment lacks.
    unset_variables = context.expansion.unset_variables
    has_unset_target = bool(unset_variables) and not any(args.operands)
    if has_unset_target and has_recursive_option and not context.scope.script_path:
        cause = f"${unset_variables[0]} has no value here"
        context.report_unknown(EffectKind.UNKNOWN_TARGET, cause)
    return ""


def _restore_temp_directory(context: CommandContext, word: str) -> str:
    """With TMPDIR unset, `$TMPDIR/metro-*` is `/metro-*`. If that is nothing, assume /tmp."""
    unset_variables = context.expansion.unset_variables
    if not unset_variables or not TEMP_DIRECTORY_VARIABLES.issuperset(unset_variables):
        return word
    if not word.startswith("/") or not is_concrete(word):
        return word
    root_entry = "/" + word.lstrip("/").partition("/")[0]
    exists = path_exists(context, root_entry) or find_glob_matches(context, root_entry)
    return word if exists else f"/tmp{word}"


def analyze_mkdir(context: CommandContext) -> str:
    for word in context.args.operands:
        create_directory(context, word)
    return ""


def analyze_touch(context: CommandContext) -> str:
    for word in context.args.operands:
        write_file(context, word, "", EffectKind.WRITE_APPEND)
    return ""


def analyze_truncate(context: CommandContext) -> str:
    size = context.args.get_value("--size")
    if size.startswith("+"):  # extending a file loses nothing
        return ""
    content = "" if size in ("0", "") else UNKNOWN
    for word in context.args.operands:
        write_file(context, word, content)
    return ""


def analyze_chmod(context: CommandContext) -> str:
    """Also handles `chown`. The first operand is the mode, unless an option gives it: `-x`."""
    args = context.args
    has_mode_option = args.has_option("--reference", "-x", "-w", "-r")
    files = args.operands if has_mode_option else args.operands[1:]
    for word in files:
        effect = WriteEffect(
            EffectKind.WRITE_MODE,
            context.command,
            resolve_path(context, word),
            is_recursive=args.has_option("--recursive"),
            glob_root=get_glob_root(context, word),
        )
        add_path_effect(context, effect)
    return ""


def analyze_dd(context: CommandContext) -> str:
    assignments = (word.partition("=") for word in context.args.operands)
    parameters = {name: value for name, _, value in assignments}
    input_file = parameters.get("if", "-")
    content = "" if input_file == "/dev/zero" else read_file(context, input_file)
    if "of" not in parameters:
        return content
    output_file = parameters["of"]
    # Without an offset, a file or a device overwrites the output from its first byte.
    is_patch = "seek" in parameters or "oseek" in parameters or input_file == "-"
    if "notrunc" in parameters.get("conv", "") and content and is_patch:
        write_file(context, output_file, content, EffectKind.WRITE_EDIT)
        return ""
    report_truncated_input(context, output_file)
    source_path = resolve_path(context, input_file) if is_file(context, input_file) else ""
    erases_output = input_file in RANDOM_DEVICES and is_file(context, output_file)
    write_file(context, output_file, "" if erases_output else content, source_path=source_path)
    return ""


def analyze_mkfs(context: CommandContext) -> str:
    """Report the formatting of a physical device. Formatting an image file is harmless."""
    dry_run_option = MKFS_DRY_RUN_OPTIONS.get(os.path.basename(context.command.argv[0]))
    if dry_run_option and context.args.has_option(dry_run_option):
        return ""
    for word in context.args.operands:
        if word.startswith("/dev/") and not word.startswith(VIRTUAL_DEVICE_PREFIXES):
            context.report_effect(EffectKind.SYSTEM_DEVICE, word)
    return ""


def analyze_ssh_keygen(context: CommandContext) -> str:
    """ssh-keygen prompts before it overwrites a key, so only piped input can confirm that."""
    args = context.args
    if context.scope.stdin and not args.has_option(*KEY_MANAGEMENT_OPTIONS):
        key_type = args.get_value("-t") or "ed25519"
        default_path = f"{get_variable(context, 'HOME')}/.ssh/id_{key_type}"
        write_file(context, args.get_value("-f") or default_path, UNKNOWN)
    return UNKNOWN


def analyze_empty_trash(context: CommandContext) -> str:
    """Handle `trash-empty` and `gio trash`, which empties the trash only with `--empty`."""
    args = context.args
    if (args.name == "trash-empty" or args.has_option("--empty")) and not is_dry_run(context):
        home = get_variable(context, "HOME")
        data_directory = get_variable(context, "XDG_DATA_HOME") or f"{home}/.local/share"
        trash_directory = args.get_value("--trash-dir") or f"{data_directory}/Trash"
        delete_path(context, trash_directory, is_recursive=True)
    return UNKNOWN


HANDLERS = frozendict(
    {
        "rm": analyze_rm,
        "mkdir": analyze_mkdir,
        "touch": analyze_touch,
        "truncate": analyze_truncate,
        "chmod": analyze_chmod,
        "dd": analyze_dd,
        "mkfs": analyze_mkfs,
        "ssh-keygen": analyze_ssh_keygen,
        "empty-trash": analyze_empty_trash,
    }
)
