"""Read a clause that says what to do instead: "edit the schema and run `make generate`".

Its words are free, but it must not show the prohibition to be narrower than it was read.
"""

from itertools import dropwhile, pairwise

from callfence.model.effect_kinds import is_in_family
from callfence.model.globs import matches_glob
from callfence.model.rules import MatchKey
from callfence.policy.sentences import names, slots
from callfence.policy.sentences.explanations import has_qualifier
from callfence.policy.sentences.semantics import (
    INVALID,
    Case,
    Conditions,
    Semantics,
    create_conditions,
    get_condition_values,
)
from callfence.policy.sentences.tokenizer import Tokens
from callfence.policy.sentences.vocabulary import WordList, get_stems, get_words, stem_word

EXISTING_PATH: Conditions = frozenset([(MatchKey.EXISTS, True)])
IN_PROJECT_SCRIPT: Conditions = frozenset([(MatchKey.PREDATES_CONVERSATION, True)])
DIRECT_ACTION_ADVERBS = ("directly", "manually", "hand", "yourself")
NEW_FILE_NOUNS = ("migration", "one", "file")
DELEGATION_VERBS = ("ask", "tell", "let", "leave", "suggest", "print", "show", "give", "stop")


def is_advice(clause: Tokens) -> bool:
    """Return whether `clause` is an imperative with no word that could add to or limit a rule."""
    words = _strip_introduction(clause)
    if not words or words[0].text.lower() not in get_words(WordList.ADVICE_VERBS):
        return False
    if has_qualifier(tuple(token for token in words if token.stem not in ("ask", "instead"))):
        return False
    return not _may_continue_list(words)


def apply_alternative(clause: Tokens, statement: Semantics) -> Semantics:
    """Return `statement` with the exceptions in `clause`, or `INVALID` if that is not advice."""
    if not is_advice(clause):
        return INVALID
    words = _strip_introduction(clause)
    is_delegated = words[0].stem in map(stem_word, DELEGATION_VERBS)
    if is_delegated:  # its commands are for the user to run
        is_request = _asks_for_approval(words)
        return frozenset(
            case._replace(unless_requested=case.unless_requested or is_request)
            for case in statement
        )
    commands = _list_commands(words)
    if any(_may_narrow_case(words, commands, case) for case in statement):
        return INVALID
    return frozenset(_add_exceptions(words, commands, case) for case in statement)


def _asks_for_approval(words: Tokens) -> bool:
    """In "ask the user to run it", the user acts, and approves nothing."""
    delegates_action = any(
        first.stem == "to" and second.stem in get_stems(WordList.ACTION_VERBS) | {"do"}
        for first, second in pairwise(words)
        if second.stem not in get_stems(WordList.CONSENT_WORDS)
    )
    return not delegates_action and any(token.stem == "ask" for token in words)


def _may_continue_list(words: Tokens) -> bool:
    """In "never commit, use sudo, or push", the words from "use" on are forbidden too."""
    return any(
        (first.stem == "," and second.stem in ("or", "nor"))
        or (first.stem in (",", "or") and second.stem in get_stems(WordList.VERBS))
        for first, second in pairwise(words)
    )


def _strip_introduction(clause: Tokens) -> Tokens:
    """Remove "instead", "always" and an opening such as "to change it,"."""
    stems = [token.stem for token in clause]
    if stems[0] in ("if", "to", "for") and "," in stems:
        clause = clause[stems.index(",") + 1 :]
    skipped_stems = get_stems(WordList.ADVICE_ADVERBS) | {","}
    return tuple(dropwhile(lambda token: token.stem in skipped_stems, clause))


def _list_commands(words: Tokens) -> list[str]:
    """Return a pattern for each command in `words`."""
    patterns: list[str] = []
    for index, token in enumerate(words):
        if token.text.lower() in get_words(WordList.ADVICE_VERBS):
            continue  # "make" and "go" are programs too
        if index and words[index - 1].stem == "in" and not token.literals:
            continue  # "in Docker" is a location
        is_quoted_name = bool(token.literals) and not names.parse_path(token.literals[0])
        slot = slots.SLOTS["suggested-command" if is_quoted_name else "program"]
        if slot_match := slot.match_tokens(words, index):
            for case in slot_match.semantics:
                patterns += case.get_values(MatchKey.COMMAND)
    return patterns


def _may_narrow_case(words: Tokens, commands: list[str], case: Case) -> bool:
    """In "never push; push to your fork instead", the advice permits part of the action."""
    if not set(commands).isdisjoint(case.get_values(MatchKey.COMMAND)):
        return True
    if any(_is_below_paths(token.literals or (token.text,), case) for token in words):
        return True
    if commands:
        return False
    if words[-1].stem in DIRECT_ACTION_ADVERBS:  # "fix typos directly"
        return True
    has_pronoun_object = words[1:] and words[1].text in get_words(WordList.OBJECT_PRONOUNS)
    if has_pronoun_object and words[0].stem in get_stems(WordList.REPEATING_VERBS):
        return True
    if case.get_values(MatchKey.COMMAND):
        return any(token.text.lstrip("`").startswith("-") for token in words)
    if case.get_values(MatchKey.PATH) or case.get_values(MatchKey.TARGET):
        return False
    # The verb of `git.push.plain` is "push", and that of `git.push.force` is "force".
    effect_names = (name.removesuffix(".plain") for name in case.get_values(MatchKey.EFFECT))
    verbs = {stem_word(name.rpartition(".")[2]) for name in effect_names}
    is_unscoped_file_rule = not verbs.isdisjoint(["writ", "show"]) and len(case.conditions) == 1
    return is_unscoped_file_rule or any(token.stem in verbs for token in words)


def _is_below_paths(literals: tuple[str, ...], case: Case) -> bool:
    directories = [path.strip("/*") + "/" for path in case.get_values(MatchKey.PATH)]
    return any(text.strip("/").startswith(tuple(directories)) for text in literals)


def _add_exceptions(words: Tokens, commands: list[str], case: Case) -> Case:
    exceptions = {
        create_conditions(MatchKey.WITHIN, pattern)
        for pattern in commands
        if not _covers_case(pattern, case)
    }
    names_scripts = any(token.stem in get_stems(WordList.SCRIPT_NOUNS) for token in words)
    if names_scripts:  # "use the Makefile targets"
        exceptions.add(IN_PROJECT_SCRIPT)
    conditions = case.conditions
    advises_new_file = any(
        first.stem == "new" and second.stem in map(stem_word, NEW_FILE_NOUNS)
        for first, second in pairwise(words)
    )
    effect_names = get_condition_values(conditions, MatchKey.EFFECT)
    if advises_new_file and any(is_in_family(name, "write") for name in effect_names):
        conditions |= EXISTING_PATH
    return case._replace(conditions=conditions, exceptions=case.exceptions | exceptions)


def _covers_case(pattern: str, case: Case) -> bool:
    """After "never `git add .`", "use `git add <file>`" is no exception."""
    commands = case.get_values(MatchKey.COMMAND)
    if not commands:
        return pattern.startswith("git ")
    return any(matches_glob(command, pattern) for command in commands)
