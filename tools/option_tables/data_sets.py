"""Read command lists and option arities from maintained data sets."""

import gzip
import json
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from option_tables.help_text import OptionGroup

FIG_DUMP_SCRIPT = Path(__file__).with_name("dump_fig_specs.mjs")
VALID_SPELLING = re.compile(r"--?[\w?#@.:][\w.-]*")
WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
SECRET_MEMBER = re.compile(
    r"(?i)(?:password|passphrase|secret(?:access)?(?:key|string)?|privatekey\w*|keymaterial"
    r"|(?:access|auth|authorization|session|refresh|bearer)token|plaintext|apikey)$"
)
MAX_SHAPE_DEPTH = 2  # deeper members are mostly masked fields of a resource's configuration


def load_fig_commands(package_dir: Path, programs: Iterable[str]) -> dict[str, list[OptionGroup]]:
    """Return the options of every command of `programs` in the unpacked @withfig/autocomplete."""
    output = subprocess.check_output(["node", FIG_DUMP_SCRIPT, package_dir, *programs])
    return {
        command: [
            OptionGroup(tuple(spellings), suffix)
            for spellings, suffix in options
            if spellings and all(map(VALID_SPELLING.fullmatch, spellings))
        ]
        for command, options in json.loads(output)
    }


def iterate_aws_operations(data_dir: Path) -> Iterator[tuple[str, bool]]:
    """Yield each operation in botocore's `data_dir`, and whether its output names a secret."""
    for service_dir in sorted(path for path in data_dir.iterdir() if path.is_dir()):
        latest_model = max(service_dir.glob("*/service-2.json.gz"))
        model = json.loads(gzip.decompress(latest_model.read_bytes()))
        for name, operation in model["operations"].items():
            output_shape = operation.get("output", {}).get("shape")
            has_secret = bool(output_shape) and _has_secret_member(model["shapes"], output_shape)
            yield f"aws {service_dir.name} {WORD_BOUNDARY.sub('-', name).lower()}", has_secret


def _has_secret_member(shapes: dict[str, dict], shape_name: str, depth: int = 1) -> bool:
    for name, member in shapes[shape_name].get("members", {}).items():
        if shapes[member["shape"]]["type"] in ("string", "blob") and SECRET_MEMBER.search(name):
            return True
        if depth < MAX_SHAPE_DEPTH and _has_secret_member(shapes, member["shape"], depth + 1):
            return True
    return False
