"""Comments and near misses among a list's entries, and parsing only the entries that changed."""

import json

import pytest

from callfence.policy import entries
from callfence.policy.sentences import clause_parser
from callfence.policy.sentences.composition import Polarity, compose_sentence
from callfence.policy.sentences.grammar import load_grammar
from support.compilation import format_policy

USER_POLICY = "~/.claude/callfence.toml"
USER_SETTINGS = "~/.claude/settings.json"


@pytest.mark.parametrize(
    ("policy", "suggestion"),
    [
        *(
            (format_policy(soft_deny=[entry]), '"$defaults"')
            for entry in ("${defaults}", "{{ defaults }}", "$(Defaults)", "@defaults", "$defualts")
        ),
        (format_policy(soft_deny=["soft-deny"]), "soft_deny = [...]"),
        ('soft-deny = ["Bash(make)"]', '"soft_deny"'),
        (format_policy(soft_deny=["Edit(infra\\**)"]), '"infra/**"'),
        ("[[rule]]\nid = 'a'\ntier = 'ask'\nmatch = { path = 'a\\b' }", '"a/b"'),
    ],
)
def test_near_miss_is_an_error_and_keeps_the_defaults(workspace, policy, suggestion):
    workspace.write_files({USER_POLICY: policy})
    [diagnostic] = workspace.load_policy().diagnostics
    assert f"did you mean {suggestion}?" in diagnostic.message
    assert workspace.get_verdict("git reset --hard") == "deny"


@pytest.mark.parametrize(
    ("settings", "suggestion"),
    [
        ({"autoMode": {"soft_deny": ["${defaults}"]}}, '"$defaults"'),
        ({"autoMode": {"soft-deny": ["Never push"]}}, '"soft_deny"'),
        ({"autoMode": {"hardDeny": ["Never push"]}}, '"hard_deny"'),
        ({"permissions": {"deny": ["Edit(infra\\**)"]}}, '"infra/**"'),
    ],
)
def test_near_miss_in_native_settings_is_reported(workspace, settings, suggestion):
    workspace.write_files({USER_SETTINGS: json.dumps(settings)})
    [diagnostic] = workspace.load_policy().diagnostics
    assert f"did you mean {suggestion}?" in diagnostic.message
    assert workspace.get_verdict("touch new.txt") == "pass"


def test_escaped_bracket_is_not_a_near_miss(workspace):
    workspace.write_files({USER_POLICY: format_policy(ask=["Edit(app/\\[id\\]/**)"])})
    assert workspace.load_policy().diagnostics == ()
    assert workspace.get_verdict("touch 'app/[id]/page.tsx'") == "ask"


def test_comments_are_ignored(workspace):
    default_ids = [rule.id for rule in workspace.load_policy().rules]
    comments = ["// Never push", "//git", "// see https://example.com/a"]
    settings = {
        "permissions": {"deny": comments},
        "autoMode": {"soft_deny": comments, "environment": comments},
    }
    workspace.write_files(
        {USER_POLICY: format_policy(soft_deny=comments), USER_SETTINGS: json.dumps(settings)}
    )
    policy = workspace.load_policy()
    assert [rule.id for rule in policy.rules] == default_ids
    assert policy.diagnostics == policy.judge_context == ()


def test_sentence_that_starts_with_a_path_is_not_a_comment(workspace):
    workspace.write_files({USER_POLICY: format_policy(ask=["//etc/hosts не чіпати"])})
    assert any(rule.is_unparsed for rule in workspace.load_policy().rules)


def test_edit_parses_only_the_changed_entries(workspace, monkeypatch):
    parsed_texts = []
    parse_sentence = entries.parse_sentence

    def record_sentence(template, terms):
        parsed_texts.append(template.text)
        return parse_sentence(template, terms)

    monkeypatch.setattr(entries, "parse_sentence", record_sentence)
    sentences = ["Never run `make`", "Never run `just`", "Never run `mage`"]
    for count in (1, 2, 3):
        workspace.write_files({USER_POLICY: format_policy(ask=sentences[:count])})
        workspace.load_policy()
    assert parsed_texts == sentences
    assert workspace.get_verdict("make") == "ask"


def test_changed_term_or_tier_is_parsed_again(workspace):
    for tier, tool, verdict in [
        ("ask", "a", "ask"),
        ("ask", "b", "ask"),
        ("soft_deny", "b", "deny"),
    ]:
        policy = f'{tier} = ["Never run the wiper"]\n[terms]\nwiper = "./{tool}"\n'
        workspace.write_files({USER_POLICY: policy})
        assert workspace.get_verdict(f"./{tool}") == verdict
    assert workspace.get_verdict("./a") == "pass"


@pytest.mark.parametrize(
    "text",
    [
        "Never force push to main or delete remote branches, unless I ask",
        "Use pnpm, not npm. Do not edit `dist/` or .env files",
        "Pushing to feature branches",
        "Ніколи не роби цього",
    ],
)
@pytest.mark.parametrize("polarity", Polarity)
def test_lookahead_changes_no_parse(monkeypatch, text, polarity):
    pruned_result = compose_sentence(text, {}, polarity)
    monkeypatch.setattr(
        clause_parser, "select_productions", lambda name, stem: load_grammar().productions[name]
    )
    assert compose_sentence(text, {}, polarity) == pruned_result
