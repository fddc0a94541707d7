"""Ask the user's `claude` for translations, and ask again with the errors."""

from collections.abc import Iterator, Sequence
from itertools import batched

from callfence.compilation.answers import CompileResult, RejectedSentence, verify_answer
from callfence.compilation.pending import PendingSentence
from callfence.compilation.prompt import RESPONSE_SCHEMA, create_request, render_instructions
from callfence.model.limits import Deadline
from callfence.policy.judge.client import InvalidResponseError, JudgeError, ModelClient

MAX_ATTEMPTS = 3
# The answers to more sentences than this could exceed a model's output limit.
SENTENCES_PER_QUERY = 8
QUERY_TIMEOUT_SECONDS = 300


def translate_sentences(
    client: ModelClient, sentences: Sequence[PendingSentence]
) -> Iterator[CompileResult]:
    """Yield one result per sentence. Once `claude` fails, the rest are rejected with its error."""
    client_error = ""
    for batch in batched(sentences, SENTENCES_PER_QUERY, strict=False):
        rejections = [RejectedSentence(sentence, []) for sentence in batch]
        for _attempt in range(MAX_ATTEMPTS):
            if client_error or not rejections:
                break
            try:
                results = _query_translations(client, rejections)
            except JudgeError as error:
                client_error = str(error)
                break
            rejections = [result for result in results if isinstance(result, RejectedSentence)]
            yield from (result for result in results if not isinstance(result, RejectedSentence))
        for rejection in rejections:
            yield rejection._replace(errors=[client_error]) if client_error else rejection


def _query_translations(
    client: ModelClient, previous_attempts: Sequence[RejectedSentence]
) -> list[CompileResult]:
    sentences = [attempt.sentence for attempt in previous_attempts]
    request = create_request(sentences)
    for item, attempt in zip(request["sentences"], previous_attempts, strict=True):
        if attempt.errors:
            item |= {"previous_answer": attempt.answer, "errors": attempt.errors}
    deadline = Deadline.from_now(QUERY_TIMEOUT_SECONDS)
    try:
        response = client.send_query(render_instructions(), request, RESPONSE_SCHEMA, deadline)
    except InvalidResponseError as error:
        return [RejectedSentence(sentence, [str(error)]) for sentence in sentences]
    return verify_answer(response, sentences)
