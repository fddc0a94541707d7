"""Expand Make's variables and functions."""

import os
import re
from collections.abc import Mapping

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import get_variable
from callfence.analysis.runtime.execution import run_shell
from callfence.analysis.runtime.paths import find_glob_matches, resolve_path
from callfence.analysis.tasks.make_syntax import (
    find_closing_bracket,
    split_outside_brackets,
    substitute_pattern,
)
from callfence.model.symbols import UNKNOWN, is_concrete

BUILTIN_VARIABLES = frozendict(
    {"RM": "rm -f", "CC": "cc", "CXX": "g++", "AR": "ar", "SHELL": "/bin/sh"}
)
ASSIGNMENT = re.compile(
    r"(?P<modifiers>(?:export\s+|override\s+)*)"
    r"(?P<name>[^\s:=#]+?)\s*(?P<operator>:{0,3}=|[?+!]=)\s*(?P<text>.*)",
    re.DOTALL,
)
FUNCTION_CALL = re.compile(r"(?P<name>[a-z-]+)\s+(?P<arguments>.*)", re.DOTALL)


class MakeVariables:
    def __init__(self, context: CommandContext) -> None:
        self.context = context  # of the file whose text is being expanded
        self.definitions = {"CURDIR": resolve_path(context, ".")}  # unexpanded
        self.overridden_names: set[str] = set()  # set on the command line
        self.exported_names: set[str] = set()
        self.exports_all = False
        self.undefined_value = ""  # `UNKNOWN` once an unread file may have defined any variable
        self._active_names: set[str] = set()
        self._shell_outputs: dict[str, str] = {}

    def get_definition(self, name: str) -> str:
        """Return the unexpanded text of the variable `name`."""
        if name in self.definitions:
            return self.definitions[name]
        if not is_concrete(name):
            return UNKNOWN
        return get_variable(self.context, name) or BUILTIN_VARIABLES.get(name, self.undefined_value)

    def apply_assignment(self, line: str) -> bool:
        """Apply `line` if it is an assignment, and return whether it is one."""
        match = ASSIGNMENT.match(line)
        if not match:
            return False
        name = self.expand_text(match["name"])
        if "export" in match["modifiers"]:
            self.exported_names.add(name)
        self.assign_variable(name, match["operator"], match["text"])
        return True

    def assign_variable(self, name: str, operator: str, text: str) -> None:
        if name in self.overridden_names or (operator == "?=" and self.get_definition(name)):
            return
        if operator.startswith(":"):
            text = escape_dollars(self.expand_text(text))
        elif operator == "!=":
            text = escape_dollars(self._capture_shell(self.expand_text(text)))
        elif operator == "+=":
            text = f"{self.get_definition(name)} {text}".strip()
        self.definitions[name] = text

    def expand_environment(self) -> dict[str, str]:
        """Return the variables that recipes receive in their environment."""
        if self.exports_all:
            names = [name for name in self.definitions if name.isidentifier()]
        else:
            names = list(self.exported_names)
        return {name: self._expand_variable(name) for name in names}

    def expand_text(self, text: str) -> str:
        budget = self.context.budget
        budget.charge_words(1 + text.count("$"))
        parts = []
        position = 0
        while 0 <= (dollar_index := text.find("$", position)) < len(text) - 1:
            parts.append(text[position:dollar_index])
            next_character = text[dollar_index + 1]
            position = dollar_index + 2
            if next_character in "({":
                closing_index = find_closing_bracket(text, dollar_index + 1)
                parts.append(self._expand_reference(text[position:closing_index]))
                position = closing_index + 1
            elif next_character == "$":
                parts.append("$")
            else:
                parts.append(self._expand_variable(next_character))
        parts.append(text[position:])
        budget.charge_characters(sum(map(len, parts)))
        return "".join(parts)

    def _expand_variable(self, name: str, bindings: Mapping[str, str] = frozendict()) -> str:
        if name in self._active_names:  # a circular reference
            return UNKNOWN
        self._active_names.add(name)
        value = self._expand_with_bindings(self.get_definition(name), bindings)
        self._active_names.remove(name)
        return value

    def _expand_with_bindings(self, text: str, bindings: Mapping[str, str]) -> str:
        """Expand `text` while `bindings`, from `call` or `foreach`, shadow other variables."""
        shadowed = {name: self.definitions.get(name, "") for name in bindings}
        self.definitions.update(bindings)
        value = self.expand_text(text)
        self.definitions.update(shadowed)
        return value

    def _expand_reference(self, text: str) -> str:
        """Expand the inside of `$(NAME)`, `$(NAME:pattern=replacement)` or `$(function ...)`."""
        if call := FUNCTION_CALL.match(text):
            return self._call_function(call["name"], call["arguments"])
        name, _, substitution = self.expand_text(text).partition(":")
        value = self._expand_variable(name)
        if not substitution:
            return value
        pattern, _, replacement = substitution.partition("=")
        if "%" not in pattern:
            pattern = f"%{pattern}"
            replacement = f"%{replacement}"
        return self._apply_function("patsubst", [pattern, replacement, value])

    def _call_function(self, name: str, argument_text: str) -> str:
        """Evaluate a function that controls how its arguments are expanded, or else any other."""
        match name, split_outside_brackets(argument_text, ","):
            case "shell", _:
                return self._capture_shell(self.expand_text(argument_text))
            case "if", [condition, then_text, *else_parts] if is_concrete(
                condition_value := self.expand_text(condition)
            ):
                is_true = bool(condition_value.strip())
                return self.expand_text(then_text if is_true else ",".join(else_parts))
            case "foreach", [variable_name, word_list, *body_parts]:
                body = ",".join(body_parts)
                return " ".join(
                    self._expand_with_bindings(body, {variable_name.strip(): word})
                    for word in self.expand_text(word_list).split()
                )
            case _, args:
                return self._apply_function(name, [self.expand_text(arg) for arg in args])

    def _apply_function(self, name: str, args: list[str]) -> str:
        """Compute the functions that commonly build paths. The result of any other is unknown."""
        context = self.context
        words = args[-1].split()
        # Charge for the result before building it, since it may not fit in memory.
        repetition_count = args[-1].count(args[0]) if name == "subst" else len(words)
        context.budget.charge_characters(repetition_count * sum(map(len, args[:-1])))
        match name, args:
            case "call", [callee, *parameters]:
                bindings = {str(index): value for index, value in enumerate(parameters, 1)}
                return self._expand_variable(callee.strip(), bindings)
            case "subst", [old, new, text]:
                return text.replace(old, new)
            case "patsubst", [pattern, replacement, _]:
                return " ".join(substitute_pattern(pattern, replacement, word) for word in words)
            case "addprefix", [prefix, _]:
                return " ".join(prefix + word for word in words)
            case "addsuffix", [suffix, _]:
                return " ".join(word + suffix for word in words)
            case "wildcard", [text] if is_concrete(text):
                return " ".join(path for word in words for path in find_glob_matches(context, word))
            case "abspath" | "realpath", _:
                return " ".join(resolve_path(context, word) for word in words)
            case "dir", _:
                return " ".join((os.path.dirname(word) or ".") + "/" for word in words)
            case "firstword", _:
                return words[0] if words else ""
            case "lastword", _:
                return words[-1] if words else ""
            case "strip" | "sort", _:
                return " ".join(words)
            case "info" | "warning" | "error" | "eval", _:
                return ""
        return context.symbols.derive_symbol(*args)

    def _capture_shell(self, script: str) -> str:
        if script not in self._shell_outputs:
            self._shell_outputs[script] = " ".join(run_shell(self.context, script).split())
        return self._shell_outputs[script]


def escape_dollars(text: str) -> str:
    """Return a definition that expands to `text`."""
    return text.replace("$", "$$")
