"""Decide scripts under resource limits: `python -m support.limited_decider HOME`.

Each input line is a script as a JSON string, and each output line is `[verdict, reason, causes]`.
Limits apply to a whole process, so each script is decided in a fork of one that has warmed up.
"""

import json
import os
import resource
import sys
from pathlib import Path

from callfence.model.effects import UnknownEffect
from callfence.model.limits import Deadline
from support.workspace import Workspace

MAX_CPU_SECONDS = 10
MAX_ADDRESS_SPACE_BYTES = 1 << 30
NO_DEADLINE = Deadline(expires_at=1e12)  # so that the result does not depend on the machine's load


def print_limited_decision(workspace, script):
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES))
    decision = workspace.decide_call(script, deadline=NO_DEADLINE)
    causes = [effect.cause for effect in decision.effects if isinstance(effect, UnknownEffect)]
    print(json.dumps([decision.verdict, decision.reason, causes]), flush=True)


def main():
    workspace = Workspace(Path(sys.argv[1]))
    workspace.decide_call("rm notes.md", deadline=NO_DEADLINE)
    for line in sys.stdin:
        child_id = os.fork()
        if child_id == 0:
            print_limited_decision(workspace, json.loads(line))
            os._exit(0)
        _, wait_status = os.waitpid(child_id, 0)
        if wait_status:
            print(json.dumps([f"exited with wait status {wait_status}", "", []]), flush=True)


if __name__ == "__main__":
    main()
