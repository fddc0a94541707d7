"""Recognizes a generated file by the notice at its top."""

import re

# A notice any later in the file is more likely to be ordinary content.
MAX_HEADER_LENGTH = 600
GENERATED_NOTICE = re.compile(r"(?i)\bgenerated (?:automatically )?(?:by|from)|do not edit")


def has_generated_header(text: str) -> bool:
    return GENERATED_NOTICE.search(text[:MAX_HEADER_LENGTH]) is not None
