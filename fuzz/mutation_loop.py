"""A seeded, coverage-guided mutation loop. atheris has no build for Python 3.15."""

import random
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from types import CodeType

MAX_INPUT_BYTES = 512
MAX_MUTATIONS_PER_INPUT = 4
MAX_SPAN_BYTES = 16
SLOW_INPUT_SECONDS = 10  # of CPU time; a slower input counts as a failure

type Target = Callable[[bytes], None]


class BranchCounter:
    """Counts the distinct branches that the code under `source_dir` has taken."""

    def __init__(self, source_dir: str) -> None:
        self.count = 0
        self._source_dir = source_dir
        monitoring, events = sys.monitoring, sys.monitoring.events
        monitoring.use_tool_id(monitoring.COVERAGE_ID, "fuzz")
        for event in (events.BRANCH_LEFT, events.BRANCH_RIGHT):
            monitoring.register_callback(monitoring.COVERAGE_ID, event, self._record_branch)
        monitoring.set_events(monitoring.COVERAGE_ID, events.BRANCH_LEFT | events.BRANCH_RIGHT)

    def _record_branch(self, code: CodeType, offset: int, destination: int) -> object:
        self.count += code.co_filename.startswith(self._source_dir)
        return sys.monitoring.DISABLE  # each branch is reported only once


def mutate_input(raw: bytes, corpus: Sequence[bytes], generator: random.Random) -> bytes:
    """Replace spans of `raw` with nothing, random bytes, or a span of another input."""
    for _ in range(generator.randint(1, MAX_MUTATIONS_PER_INPUT)):
        donor = generator.choice(corpus)
        donor_span = donor[generator.randint(0, len(donor)) :][: generator.randint(1, 64)]
        replacement = generator.choice(
            [
                b"",
                generator.randbytes(1),
                generator.randbytes(generator.randint(1, MAX_SPAN_BYTES)),
                donor_span,
                donor_span[:4] * generator.randint(2, 80),
            ]
        )
        start = generator.randint(0, len(raw))
        end = start + generator.choice([0, 1, generator.randint(1, MAX_SPAN_BYTES)])
        raw = raw[:start] + replacement + raw[end:]
    return raw[:MAX_INPUT_BYTES]


def run_target(target: Target, source_dir: str, seconds: float, seed: int) -> int:
    """Print the first input that fails at each source line. Return how many lines failed."""
    generator = random.Random(seed)
    branches = BranchCounter(source_dir)
    corpus = [b""]
    failure_locations = set()
    input_count = 0
    start_time = time.monotonic()
    while time.monotonic() - start_time < seconds:
        raw = mutate_input(generator.choice(corpus), corpus, generator)
        previous_branch_count = branches.count
        input_count += 1
        try:
            _run_input(target, raw)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (frame.filename, frame.lineno) not in failure_locations:
                failure_locations.add((frame.filename, frame.lineno))
                print(f"Failed on the input {raw.hex()}", file=sys.stderr)
                traceback.print_exception(error, limit=-8)
        if branches.count > previous_branch_count:
            corpus.append(raw)
    print(
        f"{input_count:,} inputs in {time.monotonic() - start_time:.0f} s "
        f"({time.process_time():.0f} s of CPU time), {branches.count:,} branches, "
        f"{len(failure_locations)} failures"
    )
    return len(failure_locations)


def _run_input(target: Target, raw: bytes) -> None:
    start_time = time.process_time()
    target(raw)
    if time.process_time() - start_time > SLOW_INPUT_SECONDS:
        raise TimeoutError(f"the input took more than {SLOW_INPUT_SECONDS} s of CPU time")
