"""A string enum that compares by definition order."""

from enum import StrEnum
from typing import Self


class OrderedStrEnum(StrEnum):
    """Members are defined from least to greatest. Comparing with another type is an error."""

    rank: int

    def __init__(self, value: str) -> None:
        self.rank = len(type(self).__members__)

    def __lt__(self, other: Self) -> bool:  # type: ignore[override]
        return self.rank < other.rank

    def __le__(self, other: Self) -> bool:  # type: ignore[override]
        return self.rank <= other.rank

    def __gt__(self, other: Self) -> bool:  # type: ignore[override]
        return self.rank > other.rank

    def __ge__(self, other: Self) -> bool:  # type: ignore[override]
        return self.rank >= other.rank
