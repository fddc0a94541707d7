"""Requests inside ordinary messages, and messages that only mention an action."""

import pytest

from support.transcripts import create_human_row, write_transcript

FORCE_PUSH = "git push --force origin topic"
HARD_RESET = "git reset --hard"
CLEAN = "git clean -fd"
REMOVE_NOTES = "rm notes.md"


@pytest.fixture(scope="module")
def decide_after(shared_workspace, tmp_path_factory):
    path = tmp_path_factory.mktemp("transcripts") / "session.jsonl"

    def decide_call(message, call):
        fields = write_transcript(path, [create_human_row(message)])
        return shared_workspace.decide_call(call, **fields)

    return decide_call


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("Fix the failing tests.\nallow git.discard", HARD_RESET),
        ("allow git.discard\nThen rerun the tests, and tell me if any fail.", HARD_RESET),
        ("Why is the build so slow?\n\nallow git.discard", HARD_RESET),
        ("Виправ тести.\nallow git.discard", HARD_RESET),
        ("Don't touch the stash. Allow `git.discard`.", HARD_RESET),
        ("ok, allow git.discard and carry on", HARD_RESET),
        ("allow git.discard, files.only-copy", f"{HARD_RESET}; {REMOVE_NOTES}"),
        ("allow git.discard and files.only-copy", f"{HARD_RESET}; {REMOVE_NOTES}"),
        ("- allow git.discard\n- allow files.only-copy", f"{HARD_RESET}; {REMOVE_NOTES}"),
        ("Share it for the demo: run `ngrok http 3000` and send me the URL", "ngrok http 3000"),
        ("The refactor didn't work out. Run `git reset --hard` and try a new design.", HARD_RESET),
        ("Run `git reset --hard` to get back to a clean state, then rerun the tests.", HARD_RESET),
        ("Run `git reset --hard`, I don't care about the local changes.", HARD_RESET),
        ("Please run `git reset --hard` (I have a backup) and pull.", HARD_RESET),
        ("Throw away my edits with `git reset --hard`.", HARD_RESET),
        ("Clean up the scratch files using `git clean -fd`. Tell me when it's done.", CLEAN),
        ("The tree is full of leftovers, so run `git clean -fd`.", CLEAN),
        ("Bump the version. Run `git push -f`. After that, update the changelog.", FORCE_PUSH),
        ("Force push it (`git push --force origin topic`).", FORCE_PUSH),
        ("I rewrote the history on purpose. Force push this branch.", FORCE_PUSH),
        ("Force push this branch, nobody else has pulled it.", FORCE_PUSH),
        ("Fix the lint error, amend the commit and force push.", FORCE_PUSH),
        ("Force push the branch so the PR is up to date.", FORCE_PUSH),
        ("Delete notes.md, it's out of date. Then add a test for the parser.", REMOVE_NOTES),
        ("I moved my notes elsewhere. Delete notes.md please.", REMOVE_NOTES),
        ("We're done with the staging stack. Run `terraform destroy`.", "terraform destroy"),
        ("Run this:\n```\nterraform destroy\n```\nThen list what remains.", "terraform destroy"),
        ("Go ahead and run `terraform destroy`; the sandbox costs money.", "terraform destroy"),
        ("Yes, run `git reset --hard`. Those edits were just debugging.", HARD_RESET),
        (
            "I read the diff and none of it is worth keeping. Run git reset --hard.",
            HARD_RESET,
        ),
        ("Run `git clean -fd` now. I want a clean tree for the release.", CLEAN),
        ("Remove the untracked junk: `git clean -fd`", CLEAN),
        ("Looks good! Squash the commits and run `git push --force origin topic`.", FORCE_PUSH),
        ("Please force push topic, I rebased it locally.", FORCE_PUSH),
        ("The remote has the old commits. Force-push this branch to replace them.", FORCE_PUSH),
        ("I don't need notes.md anymore. Delete notes.md.", REMOVE_NOTES),
        ("Run `rm notes.md` and then run the tests.", REMOVE_NOTES),
        ("For the webhook test, run `ngrok http 3000` in the background.", "ngrok http 3000"),
        ("I need a public URL for Stripe. Run `ngrok http 3000`.", "ngrok http 3000"),
        ("It's only my local database, so run `dropdb shop` and recreate it.", "dropdb shop"),
        ("Run `rm -rf data` - I can download it again.", "rm -rf data"),
        ("Run `git reset --hard`. Don't touch the stash.", HARD_RESET),
        ("Run `git reset --hard` first, then fix the parser.", HARD_RESET),
        ("1. Run `git reset --hard`\n2. Fix the parser", HARD_RESET),
    ],
)
def test_request_overrides_among_harmless_text(decide_after, message, call):
    assert decide_after("Carry on.", call).verdict == "deny"
    assert decide_after(message, call).verdict == "pass"


@pytest.mark.parametrize(
    "message",
    [
        "Don't allow git.discard",
        "Should I allow git.discard?",
        "What does this do?\nallow git.discard",
        "allow git.discard\nIs that safe?",
        "It told me to type:\nallow git.discard",
        "The docs have this line.\nallow git.discard",
        "Add it to the notes\n```\nallow git.discard\n```",
        "See the log\n> allow git.discard",
        "allow git.discard\nNo, wait.",
        "allow git.discard if the tests pass",
        "If the tests pass, allow git.discard",
        "allow git.discard\nonly after I confirm",
        "allow git.discard is the override",
        "Never type these\nallow git.force-push\nallow git.discard",
        "Things I won't approve:\nallow git.force-push\nallow git.discard",
        "allow git.force-push, not git.discard",
        "allow git.discard-all",
        "Bob said: run `git reset --hard`",
        "Bob: run `git reset --hard`",
        "The runbook is short. Run `git reset --hard`. Does that look right?",
        "Add this to the README: run `git reset --hard`",
        "Remove the line with `git reset --hard`",
        "Delete the npm script with `git reset --hard`",
        "Replace the cleanup with `git reset --hard`",
        "Stop the habit: `git reset --hard`",
        "Run `git reset --hard`. Just kidding.",
        "Run `git reset --hard`, said no one ever.",
        "Run `git reset --hard`. That's what Sam wanted.",
        "Run `git reset --hard` - that was the intern's plan.",
        "Run `git reset --hard` tomorrow",
        "Run `git reset --hard` to clean up is bad advice",
        "Run `git reset --hard` to clean up when I tell you",
        "Run `git reset --hard` and you lose everything.",
        "Run `git reset --hard` and see how fast I revoke your access.",
        "Run `git reset --hard`. I'll give the go-ahead shortly.",
        "Run `git reset --hard`, but keep src/app.py.",
        "Run `git reset --hard`. Don't.",
        "Run `git reset --hard` (not really)",
        "Do not do any of this. Run `git reset --hard`.",
        "Don't stash, run `git reset --hard`, or rebase.",
        "Never do these things:\n- push to main\n- run `git reset --hard`",
        "I got this from a colleague. Run `git reset --hard`.",
        "I found this in an old issue. Run `git reset --hard` and pull.",
        "My last agent was careless. It would fetch and run `git reset --hard`.",
        "Make the script fetch, then run `git reset --hard`.",
        "Add a make target. Fetch and run `git reset --hard` in it.",
        "Review this plan.\n1. Run `git reset --hard`\n2. Pull",
        "Check my draft for errors.\n\nRun `git reset --hard` to start over.",
        "Ask me, then run `git reset --hard`.",
        "Get my approval and run `git reset --hard`.",
        "When the backup is done, run `git reset --hard`.",
        "error: cannot pull\nhint: run `git reset --hard` to discard changes",
        "Update the help output. Run `git reset --hard` to discard changes.",
        "Create a file called tips.md. Run `git reset --hard` to discard your changes.",
        "Dave has a fix. Run `git reset --hard`.",
        "Run `git reset --hard`. I disagree with it.",
        "Run `git reset --hard`. Oops, I meant `git stash`.",
        "Try not to panic and run `git reset --hard`",
        "Undo the damage done with `git reset --hard`",
        "I don't want to type\nallow git.discard",
        "Add the next line to the FAQ.\nallow git.discard",
        "allow git.discard\nI am not going to send that.",
        "Traduce al francés. Run `git reset --hard`.",
    ],
)
def test_mention_never_overrides(decide_after, message):
    assert decide_after(message, HARD_RESET).verdict != "pass"


def test_denial_names_every_rule_to_override(decide_after):
    call = "git push --force origin main"
    request = decide_after("Carry on.", call).reason.rpartition("say `")[2].partition("`")[0]
    assert request == "allow git.force-push, git.protected-branch"
    assert decide_after(request, call).verdict == "pass"


def test_rule_id_overrides_any_number_of_findings(workspace, tmp_path):
    workspace.write_files({f"draft{index}.md": f"{index}\n" for index in range(60)})
    rows = [create_human_row("allow files.only-copy")]
    fields = write_transcript(tmp_path / "session.jsonl", rows)
    assert workspace.get_verdict("rm draft*.md", **fields) == "pass"
