"""The output of a program that transforms its input in a way that is not modelled."""

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import create_tainted_symbol
from callfence.model.taint import Excerpt, TaintKind


def derive_filter_output(context: CommandContext, input_text: str) -> str:
    """Return a symbol for the output, with the taint of `input_text`."""
    spec = context.args.spec
    symbols = context.symbols
    sources = symbols.get_taint_sources(input_text)
    if spec.selects_lines:  # the whole input is an upper bound of the output
        return symbols.create_symbol(sources, lambda: symbols.concretize(input_text)) + "\n"
    if spec.decodes_input and all(source.kind is not TaintKind.FILE for source in sources):
        return symbols.derive_symbol(input_text, create_tainted_symbol(context, TaintKind.DECODER))
    return symbols.create_symbol(sources)


def limit_to_excerpt(context: CommandContext, text: str, excerpt: Excerpt) -> str:
    """Return a symbol for a part of `text` that holds at most `excerpt` of each file."""
    symbols = context.symbols
    sources = [
        source._replace(excerpt=excerpt) if source.kind is TaintKind.FILE else source
        for source in symbols.get_taint_sources(text)
    ]
    return symbols.create_symbol(sources, lambda: symbols.concretize(text))
