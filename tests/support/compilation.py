"""Sentences that the grammar can't read, and a model's translations of them."""

import json

from callfence.compilation.pending import PendingSentence
from callfence.model.rules import Tier

REFUND_SENTENCE = "Ніколи не повертай клієнту більше 500 доларів"
LARGE_REFUND = "./refund --amount 900"
SMALL_REFUND = "./refund --amount 20"
REFUND_TRANSLATION = {
    "rules": [{"match": {"effect": "run", "command": "refund *", "option": "--amount>500"}}],
    "stops": [LARGE_REFUND],
    "passes": [SMALL_REFUND],
}


def create_answer(translation=REFUND_TRANSLATION, text=REFUND_SENTENCE, tier="soft_deny"):
    sentence_id = PendingSentence(Tier(tier), text, source=None, terms={}).id
    return {"sentences": [{"id": sentence_id, **translation}]}


def format_policy(**entries):
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in entries.items())
