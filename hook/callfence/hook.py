"""Handle one hook event: a tool call, the start of a session, or a settings change."""

from collections.abc import Mapping

from callfence.agents.adapter import Adapter
from callfence.agents.events import (
    PROBE_SESSION_ID,
    ConfigChange,
    HookResponse,
    InvalidEventError,
    PostToolEvent,
    PostToolFeedback,
    PreToolEvent,
    SessionStart,
    parse_event,
)
from callfence.agents.failures import create_failure_response
from callfence.agents.registry import get_adapter, load_policy, select_adapter
from callfence.call_snapshots import record_changes, take_snapshot
from callfence.engine import decide
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Decision
from callfence.model.tool_call import ToolCall
from callfence.snapshots.authorship import attach_authorship
lazy from callfence import session
lazy from callfence.agents.confirmation import deny_instead_of_asking
lazy from callfence.audit.log import record_decision
lazy from callfence.output_masking import mask_output

MAX_ERROR_LENGTH = 300  # an exception's message can quote the whole call


def handle_event(
    stdin: bytes, env: Mapping[str, str], cwd: str, app_paths: AppPaths, agent: str = ""
) -> HookResponse:
    """`agent` is a valid value of `--agent`. An internal error never passes a call."""
    adapter = get_adapter(agent)
    try:
        document = parse_event(stdin)
        adapter = select_adapter(agent, document)
        match event := adapter.translate_event(document, env, cwd, app_paths):
            case PreToolEvent(call):
                return _handle_tool_call(adapter, call)
            case PostToolEvent():
                return adapter.create_feedback_response(document, _handle_tool_result(event))
            case SessionStart():
                return session.handle_session_start(adapter, event, app_paths)
            case ConfigChange():
                return session.handle_config_change(adapter, event, app_paths)
    except InvalidEventError as error:
        message = f"callfence: the hook's input is not a tool call: {error}"
        return adapter.create_blocking_response(message)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:MAX_ERROR_LENGTH]
        reason = f"callfence could not check this ({cause}). `callfence doctor` may say why."
        return create_failure_response(adapter, stdin, app_paths, reason)


def _handle_tool_call(adapter: Adapter, call: ToolCall) -> HookResponse:
    """Decide, take a snapshot, log, respond."""
    policy = load_policy(call.app_paths, call.project_dir)
    with attach_authorship(call) as attributed_call:
        decision = _resolve_question(adapter, call, decide(attributed_call, policy))
    warning = ""
    if call.metadata.session_id != PROBE_SESSION_ID:
        decision, warning = take_snapshot(call, decision, policy.snapshot_settings)
        decision = _resolve_question(adapter, call, decision)  # an incomplete snapshot asks too
        try:
            if decision.findings:
                record_decision(call, decision)
        except Exception as error:  # the verdict applies even if it cannot be logged
            warning = f"{warning}\ncallfence could not write its log: {error}".strip()
    return adapter.create_verdict_response(decision.verdict, decision.agent_message, warning)


def _resolve_question(adapter: Adapter, call: ToolCall, decision: Decision) -> Decision:
    return decision if call.can_ask else deny_instead_of_asking(decision, adapter.display_name)


def _handle_tool_result(event: PostToolEvent) -> PostToolFeedback:
    """Record what changed since the snapshot, then mask the output."""
    policy = load_policy(event.call.app_paths, event.call.project_dir)
    notices, former_secrets = record_changes(event, policy.snapshot_settings)
    if not policy.is_masking_enabled:
        return notices
    masking = mask_output(event, former_secrets)
    return masking._replace(
        agent_messages=notices.agent_messages + masking.agent_messages,
        user_messages=notices.user_messages + masking.user_messages,
    )
