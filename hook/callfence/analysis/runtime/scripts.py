"""Load the source of scripts and task files, and report code of untrusted origin."""

from itertools import islice

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import create_secret_symbol
from callfence.analysis.runtime.execution import start_command
from callfence.analysis.runtime.file_access import STDIN_PATHS, read_file
from callfence.analysis.runtime.paths import resolve_path
from callfence.facts.filesystem import MAX_FILE_BYTES
from callfence.facts.generated_files import has_generated_header
from callfence.facts.secret_files import is_secret_file
from callfence.model.effect_kinds import EffectKind
from callfence.model.limits import AnalysisLimitError
from callfence.model.symbols import SYMBOL_PATTERN, is_concrete
from callfence.model.taint import TaintKind
from callfence.model.text import normalize_newlines
from callfence.secrets.detection import find_secret_assignments

MAX_LOADED_SCRIPTS = 200
MAX_SECRETS_PER_SCRIPT = 200  # replacing each one scans the whole script
# A longer generated script, such as `configure`, is treated like a compiled program.
MAX_GENERATED_SCRIPT_LENGTH = 20_000
MAX_INDENTATION = 80  # how far before a symbol the previous token is looked for
COMMAND_SEPARATORS = ("", ";", "&", "|", "\n", "{")
UNTRUSTED_CODE_EFFECTS = frozendict(
    {TaintKind.NETWORK: EffectKind.CODE_FETCHED, TaintKind.DECODER: EffectKind.CODE_DECODED}
)


def enter_script(context: CommandContext, word: str) -> CommandContext:
    """Return the context for the commands that the file `word` contains."""
    return context.with_scope(script_path=resolve_path(context, word))


def load_script(context: CommandContext, word: str) -> str | None:
    """Return the text of the file `word` after the call's earlier writes; None if unreadable."""
    if _is_stream(context, word):
        return read_file(context, word)
    facts = context.facts
    path = resolve_path(context, word)
    text = None
    if not context.scope.remote_host:
        text = facts.overlay.get_written_text(path)
        if text is None:
            text = facts.disk.read_text(path)
        if text is None:
            if len(facts.disk.read_prefix(path, MAX_FILE_BYTES + 1) or b"") > MAX_FILE_BYTES:
                cause = f"the file is over {MAX_FILE_BYTES // 1_000_000} MB"
                report_unread_script(enter_script(context, path), cause)
            return None
    context.state.loaded_scripts.add(path)
    if len(context.state.loaded_scripts) > MAX_LOADED_SCRIPTS:
        raise AnalysisLimitError(f"it loads more than {MAX_LOADED_SCRIPTS} scripts")
    return text and normalize_newlines(text)


def load_shell_script(context: CommandContext, word: str) -> tuple[CommandContext, str | None]:
    """Return the context for the shell script `word`, and its code with symbols for secrets."""
    text = load_script(context, word)
    if text is None:
        return context, None
    if _is_stream(context, word):
        return context, prepare_code(context, text)
    path = resolve_path(context, word)
    is_opaque = len(text) > MAX_GENERATED_SCRIPT_LENGTH and has_generated_header(text)
    if is_opaque and context.facts.provenance.predates_conversation(path):
        return context, None
    if is_secret_file(context.facts, path):
        for name, value in list(islice(find_secret_assignments(text), MAX_SECRETS_PER_SCRIPT)):
            text = text.replace(value, create_secret_symbol(context, name))
    return enter_script(context, path), prepare_code(context, text)


def prepare_code(context: CommandContext, code: str) -> str:
    """Report the fetched or decoded parts of `code`, which is about to run, and concretize it."""
    for source in context.symbols.get_taint_sources(*_find_command_symbols(code)):
        if source.kind in UNTRUSTED_CODE_EFFECTS:
            context.report_effect(UNTRUSTED_CODE_EFFECTS[source.kind], source.name)
    return context.symbols.concretize(code)


def report_unread_script(context: CommandContext, cause: str) -> None:
    """Report that the rest of the current script exceeds a limit and is not analyzed."""
    reader = start_command(context, ["<", context.scope.script_path])
    reader.report_unknown(EffectKind.UNKNOWN_LIMIT, cause)


def _is_stream(context: CommandContext, word: str) -> bool:
    return word in STDIN_PATHS or word in context.state.session.pipes


def _find_command_symbols(code: str) -> list[str]:
    """Return the symbols of `code` that stand in command position rather than as arguments."""
    if is_concrete(code):
        return []
    symbols = []
    for match in SYMBOL_PATTERN.finditer(code):
        preceding_text = code[max(0, match.start() - MAX_INDENTATION) : match.start()]
        if preceding_text.rstrip(" \t")[-1:] in COMMAND_SEPARATORS:
            symbols.append(match[0])
    return symbols
