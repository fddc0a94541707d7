"""Write the audit log: one record for each call that a rule matched, and for each user grant."""

import hashlib
import json
import os
import pwd
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime

from callfence.audit.sanitization import list_call_secrets, sanitize_fields
from callfence.audit.serialization import (
    LogEvent,
    serialize_call,
    serialize_call_origin,
    serialize_decision,
)
from callfence.audit.store import append_line
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Decision
from callfence.model.tool_call import ToolCall
from callfence.storage.json_documents import JsonObject

RECORD_FORMAT_VERSION = 1
TIME_FORMAT = "%Y-%m-%dT%H:%M:%S.%fZ"
RECORD_ID_LENGTH = 16  # hexadecimal digits
# Two records that agree in these fields come from two deliveries of the same call.
IDENTITY_FIELDS = ("session", "call", "command", "verdict")
USER_NAME_VARIABLES = ("LOGNAME", "USER")  # in the order of `getpass.getuser`


def record_decision(call: ToolCall, decision: Decision) -> None:
    """Log `call` if `decision` has a finding, even an overridden one. Raises `OSError`."""
    if not decision.findings:
        return
    known_secrets = list_call_secrets(call, decision.effects)
    fields = serialize_decision(call, decision)
    _write_record(call.app_paths, call.env, LogEvent.CALL, fields, known_secrets)


def record_output_secrets(call: ToolCall, event: LogEvent, secret_names: Sequence[str]) -> None:
    """Log that the output of `call` held secrets. Raises `OSError`."""
    fields = {**serialize_call(call), "secrets": list(secret_names)}
    _write_record(call.app_paths, call.env, event, fields, list_call_secrets(call))


def record_call_event(call: ToolCall, event: LogEvent, **fields: str | int) -> None:
    """Log an `event` that `call` caused, such as a loss. Raises `OSError`."""
    _write_record(call.app_paths, call.env, event, {**serialize_call_origin(call), **fields})


def record_event(app_paths: AppPaths, event: LogEvent, **fields: str | int) -> None:
    """Log an `event` that this process's user caused, such as a pause. Raises `OSError`."""
    _write_record(app_paths, os.environ, event, fields)


def _write_record(
    app_paths: AppPaths,
    env: Mapping[str, str],
    event: LogEvent,
    fields: JsonObject,
    known_secrets: Collection[str] = (),
) -> None:
    record = _add_envelope(event, sanitize_fields(fields, known_secrets), _get_user_name(env))
    line = json.dumps(record, separators=(",", ":")).encode()
    # `id` is the last field, so its presence in the log proves that its record is complete.
    id_field = line[line.rindex(b'"id":') :]
    append_line(app_paths.state_dir, line, duplicate_marker=id_field)


def _get_user_name(env: Mapping[str, str]) -> str:
    """Return the login name. `getpass.getuser` reads `os.environ`, which a worker has cleared."""
    for variable in USER_NAME_VARIABLES:
        if name := env.get(variable):
            return name
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container can run under a user id that has no account
        return str(os.getuid())


def _add_envelope(event: LogEvent, fields: JsonObject, user: str) -> JsonObject:
    """Return a record with the fields of every event first, then `fields`, and `id` last.

    It runs after redaction, so that a password equal to `user` cannot erase the attribution.
    """
    header = {
        "version": RECORD_FORMAT_VERSION,
        "time": datetime.now(UTC).strftime(TIME_FORMAT),
        "event": event.value,
        "user": user,
        "host": os.uname().nodename,
    }
    return {**header, **fields, "id": _compute_record_id(event, fields)}


def _compute_record_id(event: LogEvent, fields: JsonObject) -> str:
    """Return the same id for each delivery of one call, and a random one without a call id.

    `fields` are already redacted, so the digest cannot confirm a guessed secret.
    """
    if fields.get("call"):
        values = [fields.get(name) for name in IDENTITY_FIELDS]
        if event is not LogEvent.CALL:  # one call can cause several events, none with a verdict
            values.append(event.value)
        identity = json.dumps(values).encode()
    else:
        identity = os.urandom(RECORD_ID_LENGTH)
    return hashlib.sha256(identity).hexdigest()[:RECORD_ID_LENGTH]
