"""How much work the analysis of one call may do. A call that exceeds a limit asks, and names it."""

from dataclasses import dataclass

from callfence.model.limits import AnalysisLimitError
from callfence.model.symbols import SYMBOL_PATTERN

# The limits are far above any hand-written script, and keep a hostile one within the timeout.
MAX_COMMANDS = 20_000  # in one script
MAX_STEPS = 3 * MAX_COMMANDS  # in one call; a typical command takes three evaluation steps
MAX_WORDS = 400_000  # read or expanded in one call
MAX_CHARACTERS = 100_000_000  # read, expanded or printed in one call


class CommandLimitError(AnalysisLimitError):
    def __init__(self) -> None:
        super().__init__(f"it runs more than {MAX_COMMANDS:,} commands")


@dataclass
class Budget:
    """The work that a call has used. Each `charge_*` raises `AnalysisLimitError` past a limit."""

    step_count: int = 0
    word_count: int = 0
    character_count: int = 0

    def charge_steps(self, count: int = 1) -> None:
        self.step_count += count
        if self.step_count > MAX_STEPS:
            raise CommandLimitError

    def charge_size(self, word_count: int, character_count: int) -> None:
        self.word_count += word_count
        self.character_count += character_count
        if self.word_count > MAX_WORDS or self.character_count > MAX_CHARACTERS:
            raise self._create_size_error()

    def charge_words(self, count: int) -> None:
        self.word_count += count
        if self.word_count > MAX_WORDS or self.character_count > MAX_CHARACTERS:
            raise self._create_size_error()

    def charge_characters(self, count: int) -> None:
        self.charge_size(0, count)

    def charge_text(self, text: str) -> None:
        """Charge for passing `text` on as one word. Each symbol in it costs another word."""
        symbol_count = 0 if text.isascii() else len(SYMBOL_PATTERN.findall(text))
        self.charge_size(1 + symbol_count, len(text))

    def refund_half(self) -> None:
        """Halve the steps and words used, so that analysis can go on after abandoning a script."""
        self.step_count //= 2
        self.word_count //= 2

    def _create_size_error(self) -> AnalysisLimitError:
        if self.word_count > MAX_WORDS:
            return AnalysisLimitError(f"it comes to more than {MAX_WORDS:,} words")
        return AnalysisLimitError(f"it comes to more than {MAX_CHARACTERS:,} characters")
