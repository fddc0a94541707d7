"""The work limits of one call."""

import pytest

from callfence.analysis.budget import MAX_CHARACTERS, MAX_STEPS, MAX_WORDS, Budget
from callfence.model.limits import AnalysisLimitError
from callfence.model.symbols import UNKNOWN


@pytest.mark.parametrize(
    ("charge", "limit", "message"),
    [
        (Budget.charge_steps, MAX_STEPS, "20,000 commands"),
        (Budget.charge_words, MAX_WORDS, "400,000 words"),
        (Budget.charge_characters, MAX_CHARACTERS, "100,000,000 characters"),
    ],
)
def test_exceeding_a_limit_raises_and_names_it(charge, limit, message):
    budget = Budget()
    charge(budget, limit)
    with pytest.raises(AnalysisLimitError, match=message):
        charge(budget, 1)


def test_each_symbol_in_a_text_costs_a_word():
    budget = Budget()
    budget.charge_text(f"é{UNKNOWN}{UNKNOWN}")
    assert budget == Budget(word_count=3, character_count=3)


def test_a_refund_covers_steps_and_words_only():
    budget = Budget(step_count=10, word_count=10, character_count=10)
    budget.refund_half()
    assert budget == Budget(step_count=5, word_count=5, character_count=10)
