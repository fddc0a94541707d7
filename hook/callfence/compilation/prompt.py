"""The request to the model. Its reference is generated from the registries that the engine uses."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from string import Template

from callfence.analysis.specs.catalog import load_catalog
from callfence.compilation.pending import PendingSentence
from callfence.model.effect_kinds import EffectKind
from callfence.model.rules import MatchKey
from callfence.policy.conditions.registry import CONDITIONS
from callfence.secrets.redaction import redact_text
from callfence.storage.json_documents import JsonObject
from callfence.storage.resources import load_resource

# These serve the built-in rules, and no sentence needs them.
OMITTED_KEYS = (MatchKey.GUARD, MatchKey.TESTING, MatchKey.CLOBBERS)
OMITTED_EFFECT_PREFIXES = ("guard.", "unknown.", "code.bomb")
# Enough to show an effect's reach. The complete lists would double the prompt.
MAX_LISTED_PROGRAMS = 24
# `verify_answer` validates the rest, and gives better messages than the client's own check.
RESPONSE_SCHEMA = {
    "type": "object",
    "properties": {"sentences": {"type": "array", "items": {"type": "object"}}},
    "required": ["sentences"],
}


def render_instructions() -> str:
    resource = load_resource("compile_prompt")
    return Template(resource["instructions"]).substitute(
        match_keys="\n".join(_iterate_key_lines()),
        effects="\n".join(_iterate_effect_lines()),
        demonstrations="\n\n".join(map(_format_demonstration, resource["demonstration"])),
    )


def create_request(sentences: Sequence[PendingSentence]) -> JsonObject:
    terms = {name: values for sentence in sentences for name, values in sentence.terms.items()}
    return {
        "terms": {name: list(map(redact_text, values)) for name, values in terms.items()},
        "sentences": [
            {"id": sentence.id, "list": sentence.tier.value, "text": redact_text(sentence.text)}
            for sentence in sentences
        ],
    }


def render_prompt(sentences: Sequence[PendingSentence]) -> str:
    """Return the instructions and the request as one text, for any model."""
    request = json.dumps(create_request(sentences), ensure_ascii=False, indent=1)
    return f"{render_instructions()}\n# Request\n\n{request}"


def _iterate_key_lines() -> Iterator[str]:
    for key, condition in CONDITIONS.items():
        if key in OMITTED_KEYS:
            continue
        line = f"- {key}{' (true or false)' if condition.is_flag else ''}: {condition.description}"
        if condition.choices and key is not MatchKey.EFFECT:
            line += f" Values: {', '.join(condition.choices)}."
        yield line


def _iterate_effect_lines() -> Iterator[str]:
    programs_by_kind = _group_programs_by_effect()
    for kind in EffectKind:
        if kind.startswith(OMITTED_EFFECT_PREFIXES):
            continue
        programs = programs_by_kind[kind]
        listed_programs = programs[:MAX_LISTED_PROGRAMS]
        if len(programs) > MAX_LISTED_PROGRAMS:
            listed_programs.append("…")
        suffix = f" [{' '.join(listed_programs)}]" if programs else ""
        yield f"- {kind}: {kind.description}{suffix}"


def _group_programs_by_effect() -> defaultdict[EffectKind, list[str]]:
    """Return the programs whose specs declare each effect. Handlers report further ones."""
    names_by_kind: defaultdict[EffectKind, dict[str, None]] = defaultdict(dict)
    for program in load_catalog().values():
        for _pattern, kinds in program.effects:
            for kind in kinds:
                names_by_kind[kind][program.key.partition(" ")[0]] = None
    return defaultdict(list, {kind: list(names) for kind, names in names_by_kind.items()})


def _format_demonstration(demonstration: JsonObject) -> str:
    answer = json.dumps(json.loads(demonstration["answer"]), ensure_ascii=False)
    return f"{demonstration['list']}: {demonstration['text']}\n{answer}"
