"""How a change to a file affects callfence's own enforcement."""

from collections.abc import Iterable

from callfence.model.ordering import OrderedStrEnum


class Tampering(OrderedStrEnum):
    """A greater member is more severe. The last two are the values of the `guard` match key."""

    NONE = "none"
    UNCLEAR = "unclear"  # the result of the change can't be determined
    WEAKENS = "weakens"


def get_max_severity(results: Iterable[Tampering]) -> Tampering:
    return max(results, default=Tampering.NONE)
