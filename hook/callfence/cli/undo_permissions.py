"""Which files an agent may restore: those that it could write with its own tools."""

from dataclasses import replace

from callfence.agents.registry import load_policy
from callfence.cli.context import create_base_call
from callfence.engine import decide
from callfence.model.decision import Verdict
from callfence.model.operations import DeleteFile, Operation, WriteFile
from callfence.model.rules import MatchKey
from callfence.model.tool_call import ToolLabel
from callfence.snapshots.records import Area
from callfence.snapshots.restorer import Restorer
from callfence.snapshots.undo_plan import UndoStep

WRITE_POLICY_NAME = "Write"  # what policy files call every agent's tool for writing a file


def find_blocking_rule(restorer: Restorer, step: UndoStep, project_dir: str) -> str:
    """Return the id of a rule that would stop the agent from applying `step`, or an empty string.

    Rules about losing content do not count, since an undo saves whatever it replaces.
    """
    if step.area is Area.REF:
        return ""
    call = replace(
        create_base_call(),
        operations=(_create_operation(restorer, step),),
        label=ToolLabel(WRITE_POLICY_NAME, {"file_path": step.path}, step.path),
        project_dir=project_dir,
    )
    for finding in decide(call, load_policy(call.app_paths, project_dir)).findings:
        rule = finding.rule
        concerns_loss = bool(rule.match) and all(MatchKey.LOSES in match for match in rule.match)
        if finding.verdict > Verdict.PASS and not concerns_loss:
            return rule.id
    return ""


def _create_operation(restorer: Restorer, step: UndoStep) -> Operation:
    if not step.before.exists:
        return DeleteFile(step.path)
    # Self-protection compares the text of a policy file, which fits in the first chunk.
    first_chunk = next(iter(restorer.read_chunks(step, step.before) or ()), b"")
    return WriteFile(step.path, first_chunk.decode(errors="replace"))
