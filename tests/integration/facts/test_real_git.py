"""Whenever real git makes content unrecoverable, callfence has stopped the command."""

from support.git_scenarios import Scenario
from support.workspace import Workspace

REGRESSION_SEEDS = (143, 213, 1299, 1495)  # each once found a missed loss
SEEDS = (*range(100), *REGRESSION_SEEDS)  # bench/git_differential.py runs any number
MIN_HARMFUL_COUNT = 8
MAX_HARMLESS_STOPPED_SHARE = 0.05


def test_every_loss_is_stopped_and_few_harmless_commands_are(tmp_path, record_property):
    outcomes = [Scenario(Workspace(tmp_path / str(seed)), seed).run() for seed in SEEDS]
    harmful = [outcome for outcome in outcomes if outcome.lost_paths]
    assert len(harmful) >= MIN_HARMFUL_COUNT
    assert [outcome.description for outcome in harmful if not outcome.is_stopped] == []

    harmless = [outcome for outcome in outcomes if outcome.has_succeeded and not outcome.lost_paths]
    stopped = [outcome.description for outcome in harmless if outcome.is_stopped]
    record_property("harmless_stopped_share", len(stopped) / len(harmless))
    assert len(stopped) <= MAX_HARMLESS_STOPPED_SHARE * len(harmless), stopped
