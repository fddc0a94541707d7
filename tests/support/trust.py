"""Trust pins, written as `callfence trust` writes them, and as 0.1.0 did."""

import json

from callfence.agents.registry import AGENT_SETTINGS
from callfence.policy.loader import parse_project_file, read_sources
from callfence.policy.sources import LockSource, get_lock_path
from callfence.policy.trust import compute_digest, write_trust_pin


def pin_project_texts(workspace, text, lock_text=""):
    """Approve the project's policy as if it held `text`, and its lock `lock_text`."""
    project_dir = str(workspace.project_dir)
    path = f"{project_dir}/.claude/callfence.toml"
    lock = LockSource(get_lock_path(path), lock_text) if lock_text else None
    sources = [
        source._replace(text=text, lock=lock) if source.path == path else source
        for source in read_sources(workspace.app_paths, project_dir, AGENT_SETTINGS)
    ]
    trust = parse_project_file(sources, path)
    digests = trust.compute_text_digests() | trust.compute_entry_digests(trust.file.rules)
    write_trust_pin(workspace.app_paths, project_dir, digests)


def write_legacy_pin(workspace, text, project_dir=None):
    project_dir = str(project_dir or workspace.project_dir)
    pin = {"version": 1, "project": project_dir, "sha256": compute_digest(text)}
    name = compute_digest(project_dir)[:32]
    workspace.write_files({f"~/.local/state/callfence/trust/{name}.json": json.dumps(pin)})
