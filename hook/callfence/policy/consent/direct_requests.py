"""Find a clause that requests an action, and that the rest of its message leaves in force."""

import posixpath
import re
from collections.abc import Sequence

from callfence.model.conversation import UserMessage
from callfence.policy.consent.action import Action
from callfence.policy.consent.clauses import (
    CODE_SPAN,
    Clause,
    filter_path_words,
    has_word_prefix,
    split_clauses,
    split_label,
    split_words,
    strip_politeness,
)
from callfence.policy.consent.command_requests import EffectCache, is_command_request
from callfence.policy.consent.context import is_request_cancelled, names_other_path
from callfence.policy.consent.imperatives import (
    extract_quoted_command,
    is_polite_question,
    is_task,
    strip_adjuncts,
    strip_run_prefix,
)
from callfence.policy.consent.phrases import PhraseList, contains_phrase, list_entries
from callfence.policy.consent.pronouns import resolve_pronoun
from callfence.policy.consent.prose_requests import is_prose_request
from callfence.policy.consent.unquoted_commands import quote_commands

INFLECTED_VERB = re.compile(r"^\w+ing (?:to|the) |\w{3}ed (?:the|to|a|my|it)\b")
TASK_NAME = re.compile(r"[a-z]+:[a-z]+")
MAX_REQUEST_LENGTH = 1500  # a longer message can make a call ask, but never pass
MAX_AGENT_QUESTION_LENGTH = 600  # of the agent's last words, which is where it would ask


def is_direct_request(message: UserMessage, action: Action, effect_cache: EffectCache) -> bool:
    if len(message.text) > MAX_REQUEST_LENGTH:
        return False
    clauses = split_clauses(quote_commands(message.text, action))
    return any(
        _requests_action(clause, clauses, action, effect_cache)
        and not (_is_fragment(clause) and _may_be_explanation(clause, clauses, message))
        and not is_request_cancelled(clause, clauses, action)
        for clause in clauses
    )


def _requests_action(
    clause: Clause, clauses: Sequence[Clause], action: Action, effect_cache: EffectCache
) -> bool:
    if clause.is_question and not is_polite_question(clause, clauses):
        return False
    body = split_label(clause.text).body
    # A bare "but" may mean "except".
    text = strip_adjuncts(re.sub(r"^but (?=please )", "", body))
    texts = {text, resolve_pronoun(text, clause, clauses)}
    commands = filter(None, [*map(extract_quoted_command, texts), _complete_command(text, action)])
    if any(is_command_request(command, action, effect_cache) for command in commands):
        return True
    variants = {variant.replace("`", "") for variant in (*texts, strip_run_prefix(text))}
    requests = [variant for variant in variants if is_prose_request(variant, action, effect_cache)]
    if not requests:
        return False
    names_path = any(filter_path_words(split_words(request)) for request in requests)
    return names_path or not (action.has_path_target and names_other_path(clause, clauses, action))


def _complete_command(text: str, action: Action) -> str | None:
    """Return the call's script if `text` runs it without the program's name: "run db:drop"."""
    arguments = strip_run_prefix(text)
    if arguments == text or action.has_path_target:
        return None
    arguments = arguments.replace("`", "")
    verbs = [verb for phrase in action.request_phrases for verb in phrase.verbs]
    if not (has_word_prefix(arguments, verbs) or TASK_NAME.match(arguments)):
        return None
    omitted_words = action.script.removesuffix(f" {arguments}").split()
    launchers = {action.effect.command.program_name, *list_entries(PhraseList.IGNORED_WORDS)}
    is_complete = all(posixpath.basename(word) in launchers for word in omitted_words)
    return action.script if is_complete and arguments in action.script else None


def _is_fragment(clause: Clause) -> bool:
    """Return whether `clause` is a lone command, or the words "force push", which may be a noun."""
    is_bare = CODE_SPAN.fullmatch(clause.text) is not None or clause.text.lower() == "force push"
    return is_bare and not clause.is_conjoined


def _follows_statement(fragment: Clause, earlier_clauses: Sequence[Clause]) -> bool:
    """Return whether `fragment` follows a full sentence that raises no "what?" or "why?"."""
    text = " ".join(clause.text for clause in earlier_clauses)
    previous = earlier_clauses[-1]
    if previous.is_heading or previous.sentence_index == fragment.sentence_index or "`" in text:
        return False
    has_verb = contains_phrase(text, PhraseList.FINITE_VERBS) or bool(INFLECTED_VERB.search(text))
    return has_verb and not contains_phrase(text, PhraseList.EXPLANATION_CUES)


def _may_be_explanation(fragment: Clause, clauses: Sequence[Clause], message: UserMessage) -> bool:
    """A fragment may explain an earlier clause, or answer "What broke it?"."""
    index = clauses.index(fragment)
    if any(strip_politeness(clause.text) for clause in clauses[:index]):
        neighbors = [clauses[index - 1], *clauses[index + 1 : index + 2]]
        is_step = any(is_task(clause.text) for clause in neighbors)
        is_justified = any(
            contains_phrase(clause.text, PhraseList.JUSTIFICATIONS) for clause in clauses
        )
        if not (is_step or is_justified or _follows_statement(fragment, clauses[:index])):
            return True
    return any(
        clause.is_question and contains_phrase(clause.text, PhraseList.INTERROGATIVES)
        for text in message.preceding_texts
        for clause in split_clauses(text[-MAX_AGENT_QUESTION_LENGTH:])
    )
