"""Compare verdicts with what real git loses, in generated scratch repositories.

python bench/git_differential.py [COUNT [FIRST_SEED]] 2>/dev/null
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.git_scenarios import Scenario
from support.workspace import Workspace


def run_scenario(seed):
    with tempfile.TemporaryDirectory() as home:
        return Scenario(Workspace(Path(home).resolve()), seed).run()


def report_outcomes(count=1000, first_seed=0):
    outcomes = [run_scenario(seed) for seed in range(first_seed, first_seed + count)]
    harmful = [outcome for outcome in outcomes if outcome.lost_paths]
    harmless = [outcome for outcome in outcomes if outcome.has_succeeded and not outcome.lost_paths]
    missed = [outcome for outcome in harmful if not outcome.is_stopped]
    stopped = [outcome for outcome in harmless if outcome.is_stopped]
    for outcome in stopped:
        print(f"harmless, stopped: {outcome.description}")
    for outcome in missed:
        print(f"MISSED: {outcome.description} lost {outcome.lost_paths}")
    print(f"lost content: {len(harmful)}, of which passed: {len(missed)}")
    print(f"succeeded and lost nothing: {len(harmless)}, of which stopped: {len(stopped)}")
    print(f"refused by git: {count - len(harmful) - len(harmless)}")


if __name__ == "__main__":
    report_outcomes(*map(int, sys.argv[1:]))
