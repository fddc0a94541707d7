"""The action that a finding stops, in the words with which a user might refer to it."""

import posixpath
from functools import cached_property
from typing import NamedTuple

from callfence.analysis.specs.catalog import Catalog
from callfence.facts.workspace import Facts
from callfence.model.decision import Finding
from callfence.model.effect_kinds import (
    GIT_KINDS,
    GIT_PUSH_KINDS,
    EffectKind,
    expand_effect_families,
)
from callfence.model.effects import PATH_KINDS, DataEffect, Effect, get_effect_taint
from callfence.model.paths import expand_home, join_normalized
from callfence.model.symbols import UNKNOWN, format_symbolic
from callfence.policy.consent.clauses import split_words
from callfence.policy.consent.phrases import (
    EffectPhraseList,
    PhraseList,
    list_effect_entries,
    list_entries,
    normalize_command_word,
)

SYMBOL_DISPLAY_TEXT = format_symbolic(UNKNOWN)
# Another command of the call may supply the input of these, as in `echo 'DROP ..' | psql`.
PIPED_INPUT_KINDS = expand_effect_families(
    "db.destroy", "db.schema", "db.write", "code", "send", "net"
)


class RequestPhrase(NamedTuple):
    """One of `Rule.request_phrases`, parsed. "delete|remove branch" has two positions."""

    positions: list[list[str]]  # the alternative words for each position

    @property
    def verbs(self) -> list[str]:
        return self.positions[0]

    @property
    def nouns(self) -> list[str]:
        return [word for alternatives in self.positions[1:] for word in alternatives]


class Action:
    def __init__(self, finding: Finding, facts: Facts, catalog: Catalog) -> None:
        self.catalog = catalog  # the specs with which the effect was found
        self.rule = finding.rule
        self.effect = finding.effect
        self.facts = facts
        self.script = facts.call.shell_script
        self.has_path_target = _has_path_target(finding.effect)
        self.request_phrases = [
            RequestPhrase([position.split("|") for position in phrase.split()])
            for phrase in finding.rule.request_phrases
        ]

    @property
    def family(self) -> str:
        """The key under `[effects]` in `rules/requests.toml` at which a lookup starts."""
        if self.effect.kind is EffectKind.RUN:
            return self.effect.command.name.replace(" ", ".")
        return self.effect.kind.value

    @cached_property
    def qualifiers(self) -> set[str]:
        """The words that distinguish this action from others with the same kind and target."""
        return self.extract_qualifiers(self.effect, self.script)

    @cached_property
    def names(self) -> set[str]:
        """The words of the command and its target by which a message may mention it."""
        target = self.effect.target
        if self.has_path_target:
            target = posixpath.basename(target)
        words = split_words(f"{self.effect.command.name} {target}".lower())
        return {*self.qualifiers, *words, *map(normalize_command_word, words)}

    def extract_qualifiers(self, effect: Effect, script: str) -> set[str]:
        """Return the words that say on what and where `effect` acts, except a path or branch.

        `script` is the shell script that has this effect.
        """
        fragments = [effect.command.remote_host, *self._list_command_fragments(effect, script)]
        if isinstance(effect, DataEffect) and effect.content:
            fragments.append(effect.content)
        words = split_words(format_symbolic(" ".join(fragments)).lower())
        qualifiers = set(map(normalize_command_word, words))
        qualifiers -= set(list_entries(PhraseList.IGNORED_WORDS))
        qualifiers -= set(list_effect_entries(EffectPhraseList.IGNORED_WORDS, self.family))
        if effect.kind in GIT_PUSH_KINDS:
            qualifiers.discard(effect.target.lower())
        return qualifiers

    def _list_command_fragments(self, effect: Effect, script: str) -> list[str]:
        command = effect.command
        if effect.kind is EffectKind.GIT_DISCARD:
            # Only revisions qualify it. Every operand of `git reset --hard` is one.
            if command.name == "git reset":
                return list(command.operands)
            return [word for word in command.operands if not self.is_on_disk(word, command.cwd)]
        skips_hooks = effect.kind is EffectKind.GIT_SKIP_HOOKS and "--no-verify" in command.options
        if command.name == "git commit" or skips_hooks:
            # Only the directory qualifies it: a request need not give the commit message.
            return [command.cwd.removeprefix(self.facts.call.cwd)]
        if _has_path_target(effect):
            return []
        return [*_list_argument_words(effect, script), *self._list_context_fragments(effect)]

    def _list_context_fragments(self, effect: Effect) -> list[str]:
        """Return the options, variables, input files, directory and target of `effect`."""
        command = effect.command
        fragments = [" ".join(values) or option for option, values in command.options.items()]
        fragments += [value for value in command.env.values() if value]
        for source in get_effect_taint(effect):
            fragments.append(source.name.removeprefix(f"{command.cwd}/"))
        if command.cwd != self.facts.call.cwd:
            fragments.append(command.cwd)
        if effect.kind not in GIT_KINDS and effect.kind is not EffectKind.TOOL:
            fragments.append(posixpath.basename(effect.target))
        return fragments

    def resolve_word(self, word: str, cwd: str) -> str:
        """Return the absolute path that `word` denotes. A leading `@` marks a file mention."""
        return join_normalized(cwd, expand_home(word.lstrip("@"), self.facts.call.app_paths.home))

    def is_on_disk(self, word: str, cwd: str) -> bool:
        return self.facts.disk.entry_exists(self.resolve_word(word, cwd))

    def is_target_path(self, path: str, includes_ancestors: bool) -> bool:
        """Return whether `path` is the target or, with `includes_ancestors`, contains it."""
        target = self.effect.target
        # Not `is_within`: the word "/" must not request an action on every path.
        return target == path or (includes_ancestors and target.startswith(f"{path}/"))


def _has_path_target(effect: Effect) -> bool:
    return effect.kind in PATH_KINDS and bool(effect.target)


def _list_argument_words(effect: Effect, script: str) -> list[str]:
    """Return the words of the command and its wrappers, without its name, options and pipes."""
    command = effect.command
    texts = [argument for ancestor in command.iterate_ancestry() for argument in ancestor.argv]
    if effect.kind in PIPED_INPUT_KINDS and not command.script_path:
        texts.append(script)
    name_words = command.name.split()
    return [
        word
        for word in split_words(" ".join(texts))
        if not word.startswith(("-", "|")) and word not in name_words
    ]
