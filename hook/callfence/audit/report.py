"""Render a summary of the log as one self-contained HTML page."""

import base64
import hashlib
import json
from pathlib import Path

from callfence.storage.json_documents import JsonObject

SCRIPT_FILE_NAMES = ("page.js", "page_sections.js")


def render_report(summary: JsonObject) -> str:
    """Return the page for `summary`, the result of `summarize_records`.

    Logged text is untrusted. It is embedded as JSON with `<` escaped, and the page's Content
    Security Policy permits no request, and no script other than its own.
    """
    script = "\n".join(map(_read_asset, SCRIPT_FILE_NAMES))
    return _read_asset("page.html").format(
        style=_read_asset("page.css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        summary_json=json.dumps(summary).replace("<", "\\u003c"),
    )


def _read_asset(file_name: str) -> str:
    return Path(__file__).with_name(file_name).read_text("utf-8")
