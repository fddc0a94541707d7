"""Turn a question into a denial, for an agent that cannot put it to the user."""

from dataclasses import replace

from callfence.model.decision import Decision, Verdict
from callfence.model.rules import Tier

NOTICE = "The call did not run, because {agent} cannot ask the user."
REQUEST_ADVICE = (
    "If the user wants this, they can say `allow {rule_id}`, or run it in their own terminal."
)
TERMINAL_ADVICE = "If the user wants this, they can run it in their own terminal."


def deny_instead_of_asking(decision: Decision, agent_display_name: str) -> Decision:
    """Return `decision` as a denial that says how the user can permit the call, if it asks."""
    if decision.verdict is not Verdict.ASK:
        return decision
    rule = decision.findings[0].rule
    accepts_request = rule.tier is not Tier.HARD_DENY and not rule.is_self_protection
    advice = REQUEST_ADVICE.format(rule_id=rule.id) if accepts_request else TERMINAL_ADVICE
    reason = f"{decision.reason}\n{NOTICE.format(agent=agent_display_name)} {advice}"
    return replace(decision, verdict=Verdict.DENY, reason=reason)
