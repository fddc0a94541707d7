"""Whether a file is generated, judging by its path or by the notice at its start."""

import re

from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.result import FALSE_RESULT, ConditionResult, create_result
from callfence.policy.path_patterns import compile_path_patterns

HEADER_BYTES = 1024  # a generator puts its notice in the first lines, after any license
GENERATED_PATH_PATTERNS = (
    *("generated/", "__generated__/", "gen/", "dist/", "*.gen.*", "*.generated.*", "*_generated.*"),
    *("*.pb.*", "*_pb2.py", "*_pb2_grpc.py", "*.g.dart", "*.freezed.dart", "*.min.js", "*.min.css"),
    *("*.lock", "*.lockb", "package-lock.json", "pnpm-lock.yaml", "go.sum"),
)
# Only in a comment: prose and code may merely discuss generated files.
GENERATED_NOTICE = re.compile(
    rb"^[ \t]*(?://|#|/?\*|<!--|--|;)[^\n]{0,200}?"
    rb"(?:@generated|(?:auto|automatically)[- ]?generated|(?:code|file|is|was) generated"
    rb"|generated (?:by|from|file|code)[^\n]{0,200}do not (?:edit|modify))",
    re.IGNORECASE | re.MULTILINE,
)
PROSE_EXTENSIONS = (".md", ".mdx", ".rst")  # there, `#` and `*` start a heading and a list item


def match_generated(context: ConditionContext) -> ConditionResult:
    path = context.affected_path
    if not path:
        return FALSE_RESULT
    facts = context.facts
    if compile_path_patterns(GENERATED_PATH_PATTERNS, facts, False, context.root_dir)(path):
        return create_result(True)
    header = facts.disk.read_prefix(path, HEADER_BYTES) or b""
    notices = (notice[0].lstrip() for notice in GENERATED_NOTICE.finditer(header))
    is_prose = path.endswith(PROSE_EXTENSIONS)
    return create_result(any(not is_prose or notice.startswith(b"<!--") for notice in notices))
