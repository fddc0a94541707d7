"""The judge's entry points. The other modules load only when there is something to ask."""

from collections.abc import Sequence

from callfence.analysis.result import Analysis
from callfence.model.decision import Finding
from callfence.model.limits import Deadline
from callfence.model.rules import Rule
from callfence.model.tool_call import ToolCall
from callfence.policy.policy import Policy
lazy from callfence.policy.judge.client import JudgeError, ModelClient
lazy from callfence.policy.judge.evaluation import CallEvaluator
lazy from callfence.policy.judge.payloads import number_items
lazy from callfence.policy.judge.queries import query_explanations
lazy from callfence.secrets.redaction import redact_text

EXPLANATION_TIMEOUT_SECONDS = 120  # for `callfence critique --model`, where no agent is waiting


def review_findings(
    findings: Sequence[Finding], analysis: Analysis, policy: Policy
) -> list[Finding]:
    """Return `findings` with each judge question answered, or turned into an uncertainty."""
    rules = (*policy.rules, *policy.allow_rules)
    has_unparsed_sentence = any(rule.is_unparsed for rule in rules)
    if not has_unparsed_sentence and not any(finding.rule.judge_question for finding in findings):
        return list(findings)
    client = create_client(policy, analysis.call)
    return CallEvaluator(analysis, policy, client).evaluate_findings(findings)


def explain_sentences(rules: Sequence[Rule], policy: Policy, call: ToolCall) -> dict[str, str]:
    """Return, by rule id, how the model understands each sentence, or why it gave no answer.

    `call` supplies only the paths and the provider variables.
    """
    sentences = {rule.id: {"text": redact_text(rule.text), "list": rule.tier} for rule in rules}
    if not sentences:
        return {}
    payload = {
        "environment": [redact_text(text) for text in policy.judge_context],
        "sentences": number_items(sentences.values()),
    }
    deadline = Deadline.from_now(EXPLANATION_TIMEOUT_SECONDS)
    try:
        explanations = query_explanations(create_client(policy, call), payload, deadline)
    except JudgeError as error:
        return dict.fromkeys(sentences, f"No opinion: {error}.")
    return dict(zip(sentences, explanations, strict=True))


def create_client(policy: Policy, call: ToolCall) -> ModelClient:
    return ModelClient(
        model_name=policy.judge_model,
        app_paths=call.app_paths,
        env=call.env,
        project_dir=call.project_dir,
        agents=policy.agents,
    )
