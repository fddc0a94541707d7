"""Report the effects of each kind of operation."""

from typing import assert_never

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command, run_shell
from callfence.analysis.runtime.file_access import delete_path, read_file, request_url, write_file
from callfence.analysis.runtime.paths import resolve_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.operations import (
    AppendFile,
    ApplyPatch,
    CallMcpTool,
    DeleteFile,
    DeleteRemoteData,
    EditFile,
    FetchUrl,
    ListFiles,
    Operation,
    OtherOperation,
    ReadFile,
    RemoveWorktree,
    RunShell,
    RunUnsupportedShell,
    SearchFiles,
    SearchWeb,
    UploadData,
    WriteFile,
)
from callfence.model.paths import expand_home
from callfence.model.symbols import UNKNOWN, escape_reserved
from callfence.model.unknown import Unknown
lazy from callfence.analysis.programs.mcp import analyze_mcp_call
lazy from callfence.analysis.programs.patches import analyze_patch

WEB_SEARCH_HOST = "web-search"  # the agent does not say which search engine it uses


def analyze_operation(context: CommandContext, operation: Operation) -> str:
    """Report the effects of `operation`, and return what it shows the model."""

    def prepare_path(path: str) -> str:
        return escape_reserved(expand_home(path, context.facts.call.app_paths.home))

    match operation:
        case RunShell(script):
            return run_shell(context, escape_reserved(script), may_be_zsh=True)
        case RunUnsupportedShell():
            cause = f"callfence can't read this {context.command.name} call"
            context.report_unknown(EffectKind.UNKNOWN_PROGRAM, cause)
        case ReadFile(path):
            return read_file(context, prepare_path(path))
        case WriteFile(path, content):
            write_file(context, prepare_path(path), escape_reserved(content))
        case AppendFile(path, content):
            write_file(
                context, prepare_path(path), escape_reserved(content), EffectKind.WRITE_APPEND
            )
        case EditFile(path, new_text, old_text, replaces_all):
            write_file(
                context,
                prepare_path(path),
                escape_reserved(new_text),
                EffectKind.WRITE_EDIT,
                replaced_text=escape_reserved(old_text),
                replaces_all=replaces_all,
            )
        case DeleteFile(path):
            delete_path(context, prepare_path(path))
        case ApplyPatch(text):
            analyze_patch(context, escape_reserved(text))
        case ListFiles(directory):
            context.report_effect(EffectKind.READ, resolve_path(context, prepare_path(directory)))
        case SearchFiles(path=path):
            options = map(escape_reserved, _get_ripgrep_options(operation))
            return run_command(context, ["rg", *options, "--", prepare_path(path)])
        case FetchUrl(url):
            request_url(context, escape_reserved(url))
        case SearchWeb(query):
            request_url(context, f"https://{WEB_SEARCH_HOST}/?q={escape_reserved(query)}")
        case UploadData(host, paths, text):
            contents = [read_file(context, prepare_path(path)) for path in paths]
            request_url(context, f"https://{host}", escape_reserved(text) + "".join(contents))
        case DeleteRemoteData(host):
            context.report_effect(EffectKind.NET_DELETE, host)
        case RemoveWorktree():
            _remove_worktree(context)
        case CallMcpTool():
            return analyze_mcp_call(context, operation)
        case OtherOperation():
            pass
        case _:
            assert_never(operation)
    return ""


def _remove_worktree(context: CommandContext) -> None:
    cwd = context.scope.cwd
    repository = context.facts.repositories.find_repository(cwd)
    root = repository.root if repository else cwd
    run_command(context, ["git", "worktree", "remove", "--force", root])
    branch = repository.current_branch if repository else ""
    if branch_name := UNKNOWN if isinstance(branch, Unknown) else branch:
        run_command(context, ["git", "branch", "-D", branch_name])


def _get_ripgrep_options(search: SearchFiles) -> list[str]:
    options = ["--hidden"]
    if not search.shows_lines:
        options.append("-l")
    if search.ignores_case:
        options.append("-i")
    if search.context_line_count:
        options.append(f"--context={search.context_line_count}")
    if search.shows_only_matches:
        options.append("-o")
    options += [f"--glob={glob}" for glob in search.globs]
    if search.file_type:
        options.append(f"--type={search.file_type}")
    return [*options, "-e", search.pattern]
