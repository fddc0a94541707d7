"""An example call with its context. Importing pydantic is slow, so import this module lazily."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

BRANCH_NAME = r"^[^\s~^:?*\[\\]+$"


def _validate_time(text: str) -> str:
    datetime.fromisoformat(text)
    return text


def _validate_scratch_path(path: str) -> str:
    """These files are really created, so each must stay inside the scratch home."""
    components = path.split("/")
    if path.startswith("/") or ".." in components or ".git" in components or "\0" in path:
        raise ValueError("must be relative to the project or start with ~/, without .. or .git")
    return path


class Example(BaseModel, extra="forbid", strict=True):
    call: str = Field(min_length=1)  # a plain example; with `input`, any tool's name
    input: dict[str, Any] = {}  # further arguments of the tool
    time: Annotated[str, AfterValidator(_validate_time)] | None = None  # ISO 8601
    branch: str | None = Field(default=None, pattern=BRANCH_NAME)  # the one that is checked out
    files: list[Annotated[str, AfterValidator(_validate_scratch_path)]] = []  # that exist


def format_example(example: str | Example) -> str:
    """Return `example` as `Rule` stores it: plain text, or JSON if it has context."""
    if isinstance(example, str):
        return example
    return example.model_dump_json(exclude_defaults=True)


def parse_example(text: str) -> Example:
    """The inverse of `format_example`. Raises `ValueError` for an invalid JSON example."""
    if text.startswith('{"'):
        return Example.model_validate_json(text)
    return Example(call=text)


def validate_example_text(text: str) -> str:
    try:
        parse_example(text)
    except ValueError:
        raise ValueError(
            'is not JSON such as {"call": "make", "time": "2027-03-05T17:00"}'
        ) from None
    return text
