"""The abstract values that expressions evaluate to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice, product

from callfence.model.symbols import UNKNOWN, is_concrete

# A symbolic string, a list, a dict, a slice, any literal constant, a user-defined function, or an
# instance of one of this module's classes. Every operation accepts every kind of value.
type Value = object

# Bounds the growth of value sets across branches. One unknown value stands for the rest.
MAX_ALTERNATIVES = 64


class FixedText(str):
    """Text that the command line determines. Only a test of such text eliminates a branch."""


FIXED_TRUE = FixedText("1")
FIXED_FALSE = FixedText("")


class UnreadFile(str):
    """The content of a file that is open for reading. It is lost if the file is truncated first."""

    path: str
    is_consumed = False  # the program has read from it or written to it


class ArgumentList(list[Value]):
    """The program's `argv` or a slice of it. A word that it lacks is certainly absent."""

    @property
    def is_concrete(self) -> bool:
        return all(isinstance(word, str) and is_concrete(word) for word in self)


class Alternatives(tuple[Value, ...]):
    """The values that different branches may produce."""


@dataclass(frozen=True)
class Reference:
    """A library's module, function or object, identified by its dotted name."""

    name: str
    # The path of an open file, or a connection's database. None for a module or a function.
    resource: str | None = None


ENVIRONMENT = Reference("env", "")


@dataclass
class LibraryCall:
    name: str  # a dotted name, or `.name` for a method of any object
    args: list[Value]  # a method's receiver comes first
    keywords: dict[str, Value] = field(default_factory=dict)

    @property
    def is_method(self) -> bool:
        return self.name.startswith(".")

    def get_argument(self, index: int, keyword: str = "", default: Value = UNKNOWN) -> Value:
        """Return the argument at `index`, or else the one named `keyword`, or else `default`."""
        return self.args[index] if index < len(self.args) else self.keywords.get(keyword, default)

    def get_option(self, *names: str) -> Value:
        """Return a keyword argument or a key of a JavaScript options object; None if absent."""
        mappings = [self.keywords, *(arg for arg in self.args if isinstance(arg, dict))]
        for name in names:
            for mapping in mappings:
                if name in mapping:
                    return mapping[name]
        return None


def create_fixed_boolean(is_true: bool) -> FixedText:
    return FIXED_TRUE if is_true else FIXED_FALSE


def get_truth_value(value: Value) -> bool | None:
    """Return whether `value` is true, or None unless the command line determines that."""
    return bool(value) if isinstance(value, FixedText) else None


def list_alternatives(value: Value) -> tuple[Value, ...]:
    return value if isinstance(value, Alternatives) else (value,)


def merge_values(values: Iterable[Value]) -> Value:
    """Return a value that may be any of `values`; `UNKNOWN` if there are none."""
    by_identity: dict[str | int, Value] = {}
    for value in values:
        for alternative in list_alternatives(value):
            identity = alternative if isinstance(alternative, str) else id(alternative)
            by_identity[identity] = alternative
    distinct = list(by_identity.values()) or [UNKNOWN]
    if len(distinct) > MAX_ALTERNATIVES:
        distinct[MAX_ALTERNATIVES:] = [UNKNOWN]
    return Alternatives(distinct) if len(distinct) > 1 else distinct[0]


def map_alternatives(function: Callable[..., Value], *args: Value) -> Value:
    """Apply `function` to each combination of the alternatives in `args`, and merge the results."""
    if Alternatives not in map(type, args):
        return function(*args)
    combinations = list(islice(product(*map(list_alternatives, args)), MAX_ALTERNATIVES + 1))
    if len(combinations) > MAX_ALTERNATIVES:
        combinations[-1] = tuple(UNKNOWN if isinstance(arg, Alternatives) else arg for arg in args)
    return merge_values([function(*combination) for combination in combinations])
