"""`callfence compile`: translate sentences into reviewed rules, and keep them in callfence.lock."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace

import click

from callfence.agents.registry import AGENT_SETTINGS, load_policy
from callfence.cli.context import (
    create_base_call,
    require_outside_agent,
    require_project_config_dir,
)
from callfence.cli.output import EXIT_FAILURE, exit_with_error, print_error, print_text
from callfence.model.app_paths import POLICY_FILE_NAME
from callfence.model.rules import Layer
from callfence.model.tool_call import ToolCall
from callfence.policy.file_trust import FileTrust
from callfence.policy.loader import parse_project_file, read_sources
from callfence.policy.sources import LockSource, PolicySource, get_lock_path
from callfence.policy.trust import get_project_dir, write_trust_pin
from callfence.storage.config_files import (
    MAX_CONFIG_FILE_BYTES,
    ConfigFileError,
    read_config_text,
    write_atomically,
)
lazy from callfence.cli.compile_review import print_rejection, print_translation
lazy from callfence.compilation.answers import (
    CompileResult,
    RejectedSentence,
    VerifiedSentence,
    parse_answer_text,
    verify_answer,
)
lazy from callfence.compilation.history import summarize_stopped_calls
lazy from callfence.compilation.pending import LockStatus, PendingSentence, get_lock_status
lazy from callfence.compilation.prompt import render_prompt
lazy from callfence.compilation.translation import translate_sentences
lazy from callfence.critique.false_positives import list_recent_calls
lazy from callfence.policy.judge.review import create_client
lazy from callfence.policy.lock.schema import LockEntry, NewerLockError, serialize_lock

# A sentence is compiled once, so accuracy matters more than it does for the judge's speed.
DEFAULT_COMPILE_MODEL = "sonnet"
DEFAULT_REPLAY_COUNT = 2000
LOCK_FILE_MODE = 0o644


@click.command()
@click.option(
    "--project",
    "is_project",
    is_flag=True,
    help="Compile this project's policy instead of your own.",
)
@click.option("--managed", "is_managed", is_flag=True, help="Compile the managed policy.")
@click.option("--check", "is_check", is_flag=True, help="Only exit 1 if callfence.lock is stale.")
@click.option(
    "--prompt", "prints_prompt", is_flag=True, help="Print the prompt, to give to a model yourself."
)
@click.option(
    "--answer",
    "answer_path",
    default="",
    metavar="FILE",
    help="Read that model's reply to --prompt from FILE.",
)
@click.option(
    "--yes", "-y", "skip_confirmation", is_flag=True, help="Accept every verified sentence."
)
@click.option(
    "--model",
    "model_name",
    default=DEFAULT_COMPILE_MODEL,
    show_default=True,
    metavar="NAME",
    help="The model that `claude` uses.",
)
@click.option(
    "--calls",
    "replay_count",
    type=click.IntRange(min=0),
    default=DEFAULT_REPLAY_COUNT,
    show_default=True,
    metavar="COUNT",
    help="How many past calls to replay.",
)
def compile_sentences(
    is_project: bool,
    is_managed: bool,
    is_check: bool,
    prints_prompt: bool,
    answer_path: str,
    skip_confirmation: bool,
    model_name: str,
    replay_count: int,
) -> None:
    """Turn the sentences that need a model into exact rules, which you review once."""
    if is_project and is_managed:
        raise click.UsageError("use only one of --project and --managed")
    if is_check + prints_prompt + bool(answer_path) > 1:
        raise click.UsageError("use only one of --check, --prompt and --answer")
    if not (is_check or prints_prompt):
        require_outside_agent("compile")
    layer = Layer.PROJECT if is_project else Layer.MANAGED if is_managed else Layer.USER
    base_call = create_base_call()
    sources = read_sources(base_call.app_paths, base_call.project_dir, AGENT_SETTINGS)
    policy_path = _find_policy_path(layer, sources, base_call)
    status = _load_status(sources, layer, policy_path)

    if is_check:
        _check_lock(status)
    elif prints_prompt and status.pending_sentences:
        print_text(render_prompt(status.pending_sentences))
    elif prints_prompt or not status.is_stale:
        _print_nothing_pending(layer)
    else:
        if answer_path:
            results = _read_answer(answer_path, status.pending_sentences)
        else:
            results = _query_model(model_name, status.pending_sentences, base_call)
        entries = _review_results(results, base_call, replay_count, skip_confirmation)
        is_complete = len(entries) == len(status.pending_sentences)
        lock_text = _write_lock(status, entries, is_complete)
        for source in sources:
            if lock_text and is_project and source.path == policy_path:
                _extend_trust(source, lock_text, base_call)
        if not is_complete:
            pending_count = len(status.pending_sentences) - len(entries)
            exit_with_error(f"sentences not compiled, which stay with the judge: {pending_count}.")


def _find_policy_path(layer: Layer, sources: Sequence[PolicySource], base_call: ToolCall) -> str:
    """Return the policy file of `layer`, or for a project the innermost. Exit if there is none."""
    layer_sources = [source for source in sources if source.layer is layer]
    policy_paths = [source.path for source in layer_sources if not source.is_native]
    if policy_paths:
        return policy_paths[-1]
    app_paths = base_call.app_paths
    if layer is Layer.PROJECT:
        path = f"{require_project_config_dir()}/{POLICY_FILE_NAME}"
        exit_with_error(f"there is no {path}. `callfence init --project` writes one.")
    directory = app_paths.managed_dir if layer is Layer.MANAGED else app_paths.config_dir
    path = f"{directory}/{POLICY_FILE_NAME}"
    if not layer_sources:  # the agent's own settings can have sentences too
        exit_with_error(f"there is no {path}.{_format_project_hint(layer)}")
    return path


def _load_status(sources: Sequence[PolicySource], layer: Layer, policy_path: str) -> LockStatus:
    try:
        status = get_lock_status(sources, layer, policy_path)
    except NewerLockError as error:
        exit_with_error(f"{get_lock_path(policy_path)}: {error.message}")
    if status.policy_diagnostics:
        exit_with_error(f"fix this first: {status.policy_diagnostics[0]}")
    return status


def _format_project_hint(layer: Layer) -> str:
    return " For a project's policy, add --project." if layer is Layer.USER else ""


def _print_nothing_pending(layer: Layer) -> None:
    hint = _format_project_hint(layer)
    click.echo(f"No sentence of the {layer} policy needs compiling.{hint}", err=True)


def _check_lock(status: LockStatus) -> None:
    for message in status.lock_errors:
        print_text(f"broken: {message}", "red")
    for sentence in status.pending_sentences:
        print_text(f"not compiled: {sentence.text}", "red")
    for entry in status.unused_entries:
        print_text(f"no longer used: {entry.text}", "red")
    if status.is_stale:
        print_error(f"{status.lock_path} is stale. Run this command without --check.")
        sys.exit(EXIT_FAILURE)
    if os.path.exists(status.lock_path):
        print_text(f"{status.lock_path} is up to date.")
    else:
        print_text("No sentence needs compiling, so there is no lock to check.")


def _read_answer(path: str, sentences: Sequence[PendingSentence]) -> list[CompileResult]:
    try:
        text = read_config_text(path)
        if text is None:
            raise ValueError("there is no such file")
        response = parse_answer_text(text)
    except (ConfigFileError, ValueError) as error:
        exit_with_error(f"{path}: {error}")
    return verify_answer(response, sentences)


def _query_model(
    model_name: str, sentences: Sequence[PendingSentence], base_call: ToolCall
) -> list[CompileResult]:
    if sentences:
        print_text(f"Asking {model_name}. Sentences to compile: {len(sentences)}.")
    policy = load_policy(base_call.app_paths, base_call.project_dir)
    client = replace(create_client(policy, base_call), model_name=model_name)
    return list(translate_sentences(client, sentences))


def _review_results(
    results: Sequence[CompileResult],
    base_call: ToolCall,
    replay_count: int,
    skip_confirmation: bool,
) -> list[LockEntry]:
    """Show each of `results`, and return the entries that the user accepts."""
    verified_results = [result for result in results if isinstance(result, VerifiedSentence)]
    past_calls = list_recent_calls(base_call.app_paths, replay_count) if verified_results else []
    messages_by_text = summarize_stopped_calls(verified_results, past_calls, base_call)
    entries = []
    for result in results:
        if isinstance(result, RejectedSentence):
            print_rejection(result)
            continue
        print_translation(result, messages_by_text.get(result.sentence.text, []), len(past_calls))
        if skip_confirmation or _confirm_translation():
            entries.append(result.entry)
    return entries


def _confirm_translation() -> bool:
    try:
        return click.confirm("Accept?")
    except click.Abort:  # the end of standard input, or an interrupt
        click.echo()
        exit_with_error("nothing was changed. Use --yes to skip the confirmation.")


def _write_lock(status: LockStatus, entries: Sequence[LockEntry], is_complete: bool) -> str:
    """Write the lock and return its text, or return an empty string if there is no progress."""
    if not (entries or is_complete):
        return ""
    # Until an edited sentence is compiled, its old entry is all that an untrusted project has.
    previous_entries = [*([] if is_complete else status.unused_entries), *status.retained_entries]
    entries_by_key = {entry.key: entry for entry in (*previous_entries, *entries)}
    text = serialize_lock(entries_by_key.values())
    content = text.encode()
    if len(content) > MAX_CONFIG_FILE_BYTES:
        exit_with_error(f"{status.lock_path} would exceed {MAX_CONFIG_FILE_BYTES:,} bytes.")
    write_atomically(status.lock_path, content, LOCK_FILE_MODE)
    print_text(f"\nWrote {status.lock_path}. Compiled sentences: {len(entries_by_key)}.")
    return text


def _extend_trust(source: PolicySource, lock_text: str, base_call: ToolCall) -> None:
    """Pin the entries that the user has just accepted, if they trust those sentences."""
    app_paths = base_call.app_paths
    sources = read_sources(app_paths, base_call.project_dir, AGENT_SETTINGS)

    def parse_with_lock(lock: LockSource | None) -> FileTrust:
        versions = [
            source._replace(lock=lock) if item.path == source.path else item for item in sources
        ]
        return parse_project_file(versions, source.path)

    old = parse_with_lock(source.lock)
    new = parse_with_lock(LockSource(get_lock_path(source.path), lock_text))
    accepted_digests = new.compute_entry_digests(new.list_unseen_translations())
    accepted_digests -= old.compute_entry_digests(old.file.rules)
    if accepted_digests:
        digests = new.compute_approved_digests()
        write_trust_pin(app_paths, get_project_dir(source.path), digests | accepted_digests)
    waiting_rules = [rule for rule in new.list_waiting_rules() if rule.lock_path]
    if new.compute_entry_digests(waiting_rules) - accepted_digests:
        print_text("Its permissions and questions for the judge apply after `callfence trust`.")
