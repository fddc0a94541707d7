"""Secrets built at run time, so that no scanner finds one in the repository."""

import json
import random
import string

from callfence import hook


def generate_key(seed, length=28):
    """Return a random key that is the same for each `seed`, and includes a digit."""
    characters = random.Random(seed).choices(string.ascii_letters + string.digits, k=length - 1)
    return "".join(characters[:3]) + "7" + "".join(characters[3:])


API_TOKEN = generate_key("api")
DATABASE_PASSWORD = generate_key("database", 14)
GITHUB_TOKEN = "ghp" + "_" + generate_key("github", 36)
KEY_LINES = [generate_key(index, 64) for index in range(3)]
PRIVATE_KEY = "\n".join(
    ["-----BEGIN " + "PRIVATE KEY-----", *KEY_LINES, "-----END " + "PRIVATE KEY-----"]
)
ENV_FILE = f"""# Local settings
API_URL=http://localhost:3000
API_TOKEN={API_TOKEN}
PORT=3000
DEBUG=true
DATABASE_URL=postgres://shop:{DATABASE_PASSWORD}@db.internal:5432/shop
REDIS_PASSWORD=changeme
"""


def create_result_payload(workspace, output, call="./run", tool="Bash", **fields):
    """Return a post-tool event. A text `output` is a command's stdout."""
    if isinstance(output, str):
        output = {"stdout": output, "stderr": "", "interrupted": False}
    fields = {"hook_event_name": "PostToolUse", "tool_response": output} | fields
    return workspace.create_payload(call, tool, **fields)


def send_event(workspace, payload, env=frozendict()):
    """Return the hook's JSON response, with its event-specific keys at the top level."""
    response = hook.handle_event(payload, workspace.env | dict(env), "/", workspace.app_paths)
    document = json.loads(response.stdout or "{}")
    return document.pop("hookSpecificOutput", {}) | document
