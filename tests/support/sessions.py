"""Simulates an agent's calls: the hook gets the events, and the test itself changes the files."""

import json
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field

from callfence import hook
from support.workspace import Workspace

UNKNOWN_PROGRAM = "mytool --run"


@dataclass
class CallResult:
    """The hook's output for the two events of a call."""

    before: dict
    after: dict = field(default_factory=dict)

    @property
    def verdict(self):
        return self.before.get("hookSpecificOutput", {}).get("permissionDecision", "pass")


@dataclass
class AgentSession:
    workspace: Workspace
    session_id: str = "session-1"
    has_call_ids: bool = True

    @property
    def fields(self):
        """The payload fields that make a call belong to this session."""
        return {"session_id": self.session_id}

    def create_fields(self, **fields):
        call_id = {"tool_use_id": uuid.uuid4().hex} if self.has_call_ids else {}
        return self.fields | call_id | fields

    def send_event(self, event_name, call, tool="Bash", **fields):
        workspace = self.workspace
        stdin = workspace.create_payload(call, tool, hook_event_name=event_name, **fields)
        env = workspace.env | {"CLAUDE_PROJECT_DIR": fields.get("cwd", str(workspace.project_dir))}
        response = hook.handle_event(stdin, env, "/", workspace.app_paths)
        assert "could not check" not in response.stdout + response.stderr, response
        return json.loads(response.stdout or "{}")

    @contextmanager
    def run_call(self, call=UNKNOWN_PROGRAM, tool="Bash", post_event="PostToolUse", **fields):
        """Send the pre-tool event, run the block, then send `post_event` unless it is None."""
        fields = self.create_fields(**fields)
        result = CallResult(self.send_event("PreToolUse", call, tool, **fields))
        assert result.verdict != "deny", result
        yield result
        if post_event:
            result.after = self.send_event(post_event, call, tool, **fields)

    def write_files(self, files, call=UNKNOWN_PROGRAM):
        """Have one call write each text in `files`, or delete the file if the text is None."""
        with self.run_call(call) as result:
            for name, text in files.items():
                path = self.workspace.project_dir / name
                if text is None:
                    path.unlink()
                else:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(text)
        return result

    def run_git(self, *args):
        """Have one call run `git args` in the test's own repository."""
        with self.run_call(" ".join(["git", *args])) as result:
            self.workspace.run_git(*args)
        return result

    def get_verdicts(self, *commands):
        return " ".join(self.workspace.get_verdict(item, **self.fields) for item in commands)
