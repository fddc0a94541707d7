"""Mask the secrets in a tool's output, and report those that the model has already read."""

from collections.abc import Sequence

from callfence.agents.events import PostToolEvent, PostToolFeedback
from callfence.agents.tool_output import iterate_strings, map_strings, withhold_output
from callfence.facts.known_secrets import load_known_secrets
from callfence.model.operations import AppendFile, EditFile, WriteFile
from callfence.model.paths import abbreviate_path
from callfence.model.tool_call import ToolCall
from callfence.secrets.known_values import KnownSecret
from callfence.secrets.masking import Mask, apply_masks, find_masks
from callfence.secrets.placeholders import format_placeholder, sanitize_name
from callfence.secrets.values import MIN_SECRET_LENGTH
lazy from callfence.audit.log import record_output_secrets
lazy from callfence.audit.serialization import LogEvent

# Of all the output's strings together. It keeps masking well within the decision timeout.
MAX_OUTPUT_LENGTH = 50_000_000
MAX_LISTED_SECRETS = 10
WRITE_OPERATIONS = (WriteFile, AppendFile, EditFile)
MASKING_NOTICE = (
    "callfence replaced secrets in this output with placeholders, such as {placeholder}. The real "
    "values are unchanged. Use a secret through its variable, and never copy a placeholder. To "
    "change such a file, edit only its other text."
)
EXPOSURE_NOTICE = (
    "callfence could not mask {secrets} in this output. Don't repeat the values, and tell the "
    "user to rotate them."
)
ROTATION_NOTICE = (
    "callfence: rotate {secrets}. The model has read {pronoun} in output that cannot be masked, "
    "such as that of a failed command."
)


def mask_output(event: PostToolEvent, former_secrets: Sequence[KnownSecret]) -> PostToolFeedback:
    """Return the masked output and its notices. The feedback is empty if there is no secret.

    `former_secrets` were in files before the call, which may have removed or rotated them.
    """
    texts = list(iterate_strings(event.output))
    if sum(map(len, texts)) > MAX_OUTPUT_LENGTH:
        reason = f"callfence searches at most {MAX_OUTPUT_LENGTH:,} characters of output."
        return withhold_output(event, reason)
    texts = [text for text in dict.fromkeys(texts) if len(text) >= MIN_SECRET_LENGTH]
    known_secrets = [*load_known_secrets(event.call), *former_secrets] if texts else []
    masks_by_text = {text: masks for text in texts if (masks := find_masks(text, known_secrets))}
    if not masks_by_text:
        return PostToolFeedback()

    masks = [mask for text_masks in masks_by_text.values() for mask in text_masks]
    descriptions = _describe_secrets(event.call, masks)
    log_errors = _record_secrets(event, descriptions)
    if not event.is_output_replaceable:
        secrets = ", ".join(descriptions)
        pronoun = "it" if len(descriptions) == 1 else "them"
        return PostToolFeedback(
            (EXPOSURE_NOTICE.format(secrets=secrets),),
            (ROTATION_NOTICE.format(secrets=secrets, pronoun=pronoun), *log_errors),
        )
    output = map_strings(event.output, lambda text: apply_masks(text, masks_by_text.get(text, ())))
    # The result of an edit includes the old content, which the model is normally not shown.
    operations = event.call.operations
    is_edit = bool(operations) and all(isinstance(item, WRITE_OPERATIONS) for item in operations)
    notice = MASKING_NOTICE.format(placeholder=format_placeholder(masks[0].name))
    return PostToolFeedback(() if is_edit else (notice,), log_errors, output)


def _describe_secrets(call: ToolCall, masks: Sequence[Mask]) -> list[str]:
    """Return the name of each secret, with its file if that is known."""
    secrets = list(dict.fromkeys((mask.name, mask.origin) for mask in masks))
    descriptions = []
    for name, origin in secrets[:MAX_LISTED_SECRETS]:
        path = abbreviate_path(origin, call.project_dir, call.app_paths.home)
        printable_path = path if path.isprintable() else ascii(path)
        descriptions.append(sanitize_name(name) + (f" ({printable_path})" if origin else ""))
    if len(secrets) > MAX_LISTED_SECRETS:
        descriptions.append(f"{len(secrets) - MAX_LISTED_SECRETS} more")
    return descriptions


def _record_secrets(event: PostToolEvent, descriptions: Sequence[str]) -> tuple[str, ...]:
    """Log the secrets' names. Return a message for the user if that fails."""
    log_event = LogEvent.MASK if event.is_output_replaceable else LogEvent.LEAK
    try:
        record_output_secrets(event.call, log_event, descriptions)
    except Exception as error:  # masking applies even if it cannot be logged
        return (f"callfence could not write its log: {error}",)
    return ()
