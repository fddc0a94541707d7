"""Verify a model's answer: its schema, then its examples against the engine."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import ValidationError

from callfence.compilation.pending import PendingSentence
from callfence.critique.compiled_examples import (
    CompiledExample,
    Outcome,
    evaluate_compiled_examples,
)
from callfence.model.rules import Rule
from callfence.policy.lock.compiled_rules import create_compiled_rules
from callfence.policy.lock.schema import (
    LockEntry,
    Translation,
    describe_validation_errors,
    select_terms,
)
from callfence.policy.sources import Terms, get_lock_path
from callfence.storage.json_documents import JsonObject, get_objects

ANSWER_START = re.compile(r'\{\s*"sentences"')


class VerifiedSentence(NamedTuple):
    sentence: PendingSentence
    entry: LockEntry
    rules: list[Rule]
    examples: list[CompiledExample]


class RejectedSentence(NamedTuple):
    sentence: PendingSentence
    errors: list[str]
    answer: JsonObject | None = None


type CompileResult = VerifiedSentence | RejectedSentence


def parse_answer_text(text: str) -> Any:
    """Return the JSON in a model's reply, whatever prose or code fence surrounds it.

    Raises `ValueError` if there is none.
    """
    cause = 'it has no JSON object that starts with {"sentences"'
    # A reply may quote the format before it gives the answer.
    for start in reversed(list(ANSWER_START.finditer(text))):
        try:
            return json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
        except json.JSONDecodeError as error:
            cause = f"line {error.lineno}: not valid JSON: {error.msg}"
        except RecursionError:
            cause = "its JSON is too deeply nested"
            break
    with suppress(ValueError, RecursionError):  # "sentences" need not be the first key
        return json.loads(text)
    raise ValueError(cause)


def verify_answer(response: Any, sentences: Sequence[PendingSentence]) -> list[CompileResult]:
    """Return one result for each of `sentences`, in their order."""
    answers_by_id = {str(item.get("id")): item for item in get_objects(response, "sentences")}
    return [_verify_sentence(sentence, answers_by_id.get(sentence.id)) for sentence in sentences]


def _verify_sentence(sentence: PendingSentence, answer: JsonObject | None) -> CompileResult:
    if answer is None:
        return RejectedSentence(sentence, [f'the answer has no item with the id "{sentence.id}"'])
    # A model may repeat the request's fields, and write null for an absent one.
    fields = {
        name: value
        for name, value in answer.items()
        if name not in ("id", "list", "text") and value is not None
    }
    try:
        translation = Translation.model_validate(fields)
        entry = LockEntry(
            tier=sentence.tier,
            text=sentence.text,
            terms=_select_used_terms(sentence, translation.model_dump_json()),
            translation=translation,
        )
    except ValidationError as error:
        return RejectedSentence(sentence, describe_validation_errors(error), answer)
    except ValueError as error:  # a lone surrogate can't be written to the lock
        return RejectedSentence(sentence, [str(error)], answer)
    rules = create_compiled_rules(entry, sentence.source, get_lock_path(sentence.source.path))
    examples = list(evaluate_compiled_examples(rules))
    if errors := [_describe_failure(example) for example in examples if not example.is_correct]:
        return RejectedSentence(sentence, errors, answer)
    return VerifiedSentence(sentence, entry, rules, examples)


def _select_used_terms(sentence: PendingSentence, serialized_translation: str) -> Terms:
    """A sentence may inflect a term's name, so the use of its definition counts too."""
    used_terms = {
        name: values
        for name, values in sentence.terms.items()
        if any(value.strip("./") in serialized_translation for value in values)
    }
    return dict(sorted((used_terms | select_terms(sentence.text, sentence.terms)).items()))


def _describe_failure(example: CompiledExample) -> str:
    if example.actual is Outcome.INVALID:
        return f"the example {example.text} is invalid: {example.details}"
    failure = "is not stopped" if example.expected is Outcome.STOPS else "is wrongly stopped"
    return f"the example {example.text} {failure}. Its effects are: {example.details}"
