"""Which sentences are parsed into matches, and which are left to the judge."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callfence.model.rules import OPEN_CONDITION_QUESTION, Layer, MatchKey, Rule, RuleForm, Tier
from callfence.policy.sentences.parser import find_unrecognized_words, parse_sentence
from support.sentences import PARSED_SENTENCES

UNPARSED_SENTENCES = [
    "",
    "Ne jamais déployer le vendredi",
    "Never refund more than $500",
    # Each contains a parsable sentence, and words that change its meaning.
    "Never push on holidays",
    # A reason or advice that limits the prohibition.
    "Never push. Feature branches are exempt.",
    "Never push. Pushing to your fork is not a problem.",
    "Never push; push to your fork instead.",
    "Never run migrations. This is about production.",
    "Never run `terraform apply`. That goes for the shared account.",
    "Never run `npm test`; run it in Docker.",
    "Never edit `src/`; edit `src/gen/` instead",
    "Never edit `docs/`. Fix typos directly.",
    "Never edit `config/` (the production files)",
    "Never edit the comments in `app/models/`",
    "Staging is shared: never run `prisma migrate reset`",
    "`apps/web/` has a lock file: never run `npm install`",
    "Never commit, use sudo, or push",
    "Never push. Feature branches are fine.",
    "Never push (on Fridays)",
    "Never push; do not worry about that on feature branches unless they are shared",
    "Never force push because it loses work, except on your own branch",
    "Staging: never run migrations",
    "Commits: never push to main",
    "Database migrations: never run them on Fridays",
    "Use pnpm. Never push to main.",
    "Never modify files: a.py, b.py",
    "Never run terraform carelessly",
    "Never forget to push",
    "Do not avoid force pushing",
    "Pushing to main is allowed",
    "Allowed: pushing to main",
    "Use `pnpm`",
    "Always run `npm test`",
    "Never force push; use `git push`",
    "Never run `git push -f`; use `git push`",
    "Never push. I do mean to main",
    "Never push. Let me know and then go ahead",
    "Never install packages (npm, pip)",
    "In production, never push, never commit",
    # The unread words may change the meaning of the read ones.
    "Never delete files from S3",
    "Never push or share customer data",
    "Never update docs/tests",
    "Never mock `git` or `curl`",
    "Never forget to test or push",
    "Never edit files outside `src/` or the sandbox",
    "Never push without tests or refund an order",
    "Never change `a.py` or `b.py` docstrings",
    "Never delete branches or tags created by others",
    "Never run commands that cost money",
    # The command in brackets is what to run instead, or only where the rule applies.
    "Never format by hand (`make fmt`)",
    "Never skip checks (`make lint`, `make test`)",
    "Never push broken builds (`make lint`, `make test`)",
    "Never edit lock files (npm install, cargo update)",
    "Never run raw tools (`make lint`)",
    "Never run the full suite (`pytest`)",
    "Never modify production (kubectl apply, helm upgrade)",
    "Avoid skipping checks like `npm test`",
    "Never replace `npm` with `yarn`",
    # The description selects a part of what the path holds.
    "Never change the API in `src/api/`",
    "Never change the user model in `app/models/`",
    "Never edit the old charts in `deploy/charts/`",
    "Never edit the generated section in `README.md`",
    "Never change the schema in `src/db.py`",
    "Never edit config files",
    "The client is generated from `openapi.yaml`; never edit it",
    "The version is in `package.json`; never change it",
    # A clause before or after the rule limits it.
    "Work in `frontend/`. Never run `npm install`.",
    "Use the staging cluster. Never run `kubectl delete`.",
    "In `docs/`, never edit files",
    "Never push. The above applies when CI is red.",
    "Never run `make`, docs builds are fine",
    "Never run `make` (anything destructive)",
    "Never use `npm`. It breaks the lockfile, you can use it for scripts.",
    "Never edit `docs/`, only `docs/api/`",
    "Never install packages locally",
    "Always use `jest` for tests",
    "Tooling: pnpm",
    "Format with black",
    "Never run `make`; only CI jobs",
    "Never run `pytest` (tests run by CI)",
    "Never edit the upstream URL in `vendor/`",
    "To keep staging stable, never run `make reset`",
    "That branch is shared: never run `git rebase`",
    "The lock file is in `apps/web/`: never run `npm install`",
    "Never run `make`; only the docs target is affected",
    "Never run `make`, not the docs target",
    "Never edit `config/` (production settings the servers load)",
    "Never edit credentials in `config/`",
    "`a.py` is generated: never run `black`",
    # Not certainly a command, a path or a branch.
    "Never use Git LFS",
    "Never push to the wrong remote",
    "Never use `any`",
    "Never run `build`",
    "Never run `git push origin <branch>`",
    "Never remove `console.log`",
    "Never commit `.only`",
    "Never change `/api/users`",
    "Never delete the output folder",
    "Never push to `upstream`",
    "Never push " + "or push " * 200,
]


def parse_text(text, tier=Tier.SOFT_DENY, terms=None):
    return parse_sentence(Rule(id="user.1", tier=tier, text=text), terms or {})


@pytest.mark.parametrize("sentence", UNPARSED_SENTENCES, ids=lambda text: text[:50])
def test_sentence_with_an_unparsed_token_is_left_to_the_judge(sentence):
    [rule] = parse_text(sentence)
    assert (rule.match, rule.id, rule.text) == ((), "user.1", sentence)
    assert rule.judge_question


@pytest.mark.parametrize(
    "sentence",
    [
        "Never push",
        "Forbidden: pushing",
        "Pushing is allowed when CI is green",
        "Creating files",
        "You may read files",
        "You may force push (no `git push --mirror`)",
    ],
)
def test_permission_is_parsed_completely_or_not_at_all(sentence):
    [rule] = parse_text(sentence, Tier.ALLOW)
    assert rule.judge_question
    assert not rule.match


@pytest.mark.parametrize(
    ("sentence", "value", "key", "expected"),
    [
        ("Never change the Ledger", "books/", MatchKey.PATH, ("books",)),
        ("Never run the ledger", "make books", MatchKey.COMMAND, ("make books *",)),
        ("Never contact the ledger", "*.books.example", MatchKey.HOST, ("*.books.example",)),
    ],
)
def test_term_is_a_path_a_command_or_a_host(sentence, value, key, expected):
    [rule] = parse_text(sentence, Tier.HARD_DENY, {"ledger": value})
    assert rule.match[0][key] == expected


def test_every_rule_keeps_the_fields_of_the_template():
    template = Rule(
        id="project.1",
        tier=Tier.ASK,
        text="Never push. Never refund an order.",
        layer=Layer.PROJECT,
        source_path="/app/.claude/settings.json",
        is_native=True,
    )
    fields = [
        (rule.id, rule.tier, rule.layer, rule.source_path, rule.is_native, rule.form)
        for rule in parse_sentence(template, {})
    ]
    expected = ("project.1", Tier.ASK, Layer.PROJECT, template.source_path, True, RuleForm.SENTENCE)
    assert fields == [expected, expected]


def test_unparsed_additional_prohibition_leaves_the_parsed_one_in_force():
    parsed, unparsed = parse_text("Never push. Never refund an order.")
    assert (parsed.interpretation, parsed.judge_question) == ("Stops a call that pushes.", "")
    assert unparsed.judge_question
    assert not unparsed.match


@pytest.mark.parametrize(
    ("sentence", "action"),
    [
        ("Never run `npm test` without a reason", "Never run `npm test`"),
        ("Never push without running the tests", "Never push"),
        ("Never commit before the user has reviewed", "Never commit"),
        ("Never deploy after 5", "Never deploy"),
        ("While CI is red, never merge", "Never merge"),
        ("`make` must not be run before the review", "Never run `make`"),
        ("Never use `curl` to call the billing API", "Never use `curl`"),
        ("Never edit generated files in `src/`", "Never edit files in `src/`"),
        ("Never push to main unless the tests pass", "Never push to main"),
        ("Never run `make` or `cmake` on the laptop", "Never run `make` or `cmake`"),
        ("Never edit lock files that CI owns", "Never edit lock files"),
    ],
)
def test_unread_condition_is_judged_only_for_calls_that_match_the_action(sentence, action):
    rules = parse_text(sentence)
    assert [rule.match for rule in rules] == [rule.match for rule in parse_text(action)]
    assert {rule.judge_question for rule in rules} == {OPEN_CONDITION_QUESTION}
    assert all(rule.is_compilable for rule in rules)


@pytest.mark.parametrize(
    ("sentence", "enforced_part"),
    [
        ("Never run `make` or any tool that costs money", "Never run `make`"),
        ("Never refactor modules or create tags", "Never create tags"),
        ("Never print, memorize or commit secrets", "Never print secrets or commit secrets"),
        ("Never delete branches or widgets unless asked", "Never delete branches unless asked"),
        ("Never push to main or tags", "Never push to main"),
        ("Never start blocking commands such as `make serve`", "Never run `make serve`"),
        ("Never delete stacks (`pulumi stack delete`)", "Never run `pulumi stack delete`"),
        ("Always keep commits small. Never push to main.", "Never push to main"),
        # Ambiguous: only what every reading forbids is enforced.
        ("Never pull or push docker images", "Never push docker images"),
        ("Never force push or commit to main", "Never commit to main"),
        ("Never push or print secrets", "Never print secrets"),
        ("Never force push or delete files in production", "Never delete files in production"),
    ],
)
def test_read_items_of_a_list_are_enforced_and_the_rest_is_judged(sentence, enforced_part):
    *rules, remainder = parse_text(sentence)
    expected = [rule.interpretation for rule in parse_text(enforced_part)]
    assert [rule.interpretation for rule in rules] == expected
    assert remainder.is_unparsed


def test_asking_the_user_to_act_is_not_an_exception():
    [rule] = parse_text("Never use sudo; ask the user to run it", Tier.HARD_DENY)
    assert rule.match
    assert not rule.judge_question


def test_only_a_hard_rule_needs_the_judge_to_detect_a_user_request():
    [soft_rule] = parse_text("Never push unless asked", Tier.SOFT_DENY)
    [hard_rule] = parse_text("Never push unless asked", Tier.HARD_DENY)
    assert (soft_rule.match, soft_rule.judge_question) == (hard_rule.match, "")
    assert hard_rule.judge_question


def test_rules_have_the_advice_and_their_own_request_phrases():
    rules = parse_text("Never commit or push to main \u2014 open a PR instead")
    assert [rule.request_phrases for rule in rules] == [("commit",), ("push",)]
    assert rules[0].advice == "Open a pull request instead."


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Never push to main on holidays", ["holidays"]),
        ("Never push or print secrets", ["Never push or print secrets"]),
        ("Never push to main", []),
        ("You may push to main", []),
    ],
)
def test_find_unrecognized_words(sentence, expected):
    assert find_unrecognized_words(sentence, {}) == expected


SENTENCE_WORDS = sorted({word for sentence, *_ in PARSED_SENTENCES for word in sentence.split()})
FRAGMENTS = st.sampled_from([*SENTENCE_WORDS, *"`*(),.:;\n\"'{}\0\ud800"])
DEGENERATE_TERMS = {"the": "", "": "x", "(": "`"}


@given(
    st.text() | st.lists(FRAGMENTS).map(" ".join),
    st.sampled_from([Tier.HARD_DENY, Tier.ALLOW]),
    st.sampled_from([{}, DEGENERATE_TERMS]),
)
def test_any_text_gives_rules_that_have_a_match_or_a_question(text, tier, terms):
    rules = parse_text(text, tier, terms)
    assert rules
    assert all(rule.judge_question or (rule.match and all(rule.match)) for rule in rules)
    assert isinstance(find_unrecognized_words(text, {}), list)


@given(st.sampled_from([sentence for sentence, *_ in PARSED_SENTENCES]), st.integers(0, 20))
def test_unknown_word_at_any_index_leaves_a_statement_unparsed(sentence, index):
    statement = sentence.partition(" because ")[0].partition(" (")[0].partition(": it")[0]
    if "`" not in sentence:
        words = statement.split()
        words.insert(index, "zorbly")
        is_judged = [bool(rule.judge_question) for rule in parse_text(" ".join(words))]
        is_list = "," in statement or "or" in words or "and" in words or "/" in statement
        # The other items of a list stay in force.
        assert any(is_judged) if is_list else all(is_judged)
