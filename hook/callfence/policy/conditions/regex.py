"""Regular expressions from policy files, in the syntax of Rust's `regex` crate.

A project's rules apply without trust. With Python's backtracking engine, one of them could hold a
call until the hook times out. The engine inside pydantic-core takes linear time.
"""

from collections.abc import Callable
from functools import lru_cache

lazy from pydantic_core import SchemaError, SchemaValidator, core_schema

from callfence.model.globs import PATTERN_CACHE_SIZE


@lru_cache(maxsize=PATTERN_CACHE_SIZE)
def compile_regex(pattern: str) -> Callable[[str], bool]:
    """Return a predicate for the texts that contain a match. Raises `ValueError`."""
    try:
        validator = SchemaValidator(
            core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
        )
    except SchemaError as error:
        cause = str(error).strip().splitlines()[-1].strip().removeprefix("error: ")
        raise ValueError(f"is not a valid regular expression: {cause}") from None
    # The validator accepts UTF-8 bytes, but no string with a lone surrogate.
    return lambda text: validator.isinstance_python(text.encode(errors="replace"))
