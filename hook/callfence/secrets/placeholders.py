"""The text that stands for a masked secret, such as `[redacted: API_TOKEN]`."""

from callfence.secrets.definitions import compile_regex

PLACEHOLDER_PREFIX = "[redacted: "
PLACEHOLDER = r"\[redacted: ([\w .-]{1,100})\]"  # group 1 is the secret's name
UNSAFE_NAME_CHARACTER = r"[^\w .-]"  # a name comes from a file, and must not end its placeholder
MAX_NAME_LENGTH = 100


def format_placeholder(name: str) -> str:
    return f"{PLACEHOLDER_PREFIX}{sanitize_name(name)}]"


def sanitize_name(name: str) -> str:
    return compile_regex(UNSAFE_NAME_CHARACTER).sub("_", name[:MAX_NAME_LENGTH])


def list_placeholder_names(text: str) -> list[str]:
    """Return the name in each placeholder in `text`, repetitions included."""
    return compile_regex(PLACEHOLDER).findall(text) if PLACEHOLDER_PREFIX in text else []
