"""Clients that send files or text to one service."""

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import read_file, request_url
from callfence.analysis.runtime.network import contact_host, get_default_method
from callfence.analysis.runtime.paths import is_file, path_exists, resolve_path
from callfence.facts.secret_files import is_secret_file
from callfence.model.symbols import UNKNOWN
from callfence.model.urls import parse_request_host

UPLOAD_VERBS = frozenset(["upload", "send", "share", "publish"])
MAX_SUBCOMMAND_DEPTH = 2  # as in `tool file upload`
GITHUB_HOST = "github.com"
# The host that rules see, and the base URL of the endpoints.
GITHUB_API = (GITHUB_HOST, "https://api.github.com")
GITLAB_API = ("gitlab.com", "https://gitlab.com/api/v4")


def analyze_upload(context: CommandContext) -> str:
    """Send the files and the input to the spec's `upload_host`, or else to the last operand."""
    args = context.args
    files = [word for word in args.operands if _may_be_path(context, word)]
    contents = [read_file(context, word) for word in files + args.get_values("--attach")]
    last_operand = args.operands[-1] if args.operands else UNKNOWN
    body = context.symbols.derive_symbol(*contents, context.scope.stdin)
    request_url(context, args.spec.upload_host or last_operand, body)
    return UNKNOWN


def analyze_file_upload(context: CommandContext) -> str:
    """Send the spec's `uploaded_files` to its `upload_host`."""
    spec = context.args.spec
    words = context.args.select_words(spec.uploaded_files)
    if contents := [read_file(context, word) for word in words if "://" not in word]:
        request_url(context, spec.upload_host, context.symbols.derive_symbol(*contents))
    return UNKNOWN


def analyze_possible_upload(context: CommandContext) -> str:
    """Report the secret files that follow a subcommand such as `upload`, in any program."""
    operands = context.args.operands
    if UPLOAD_VERBS.isdisjoint(operands[:MAX_SUBCOMMAND_DEPTH]):
        return UNKNOWN
    contents = [
        read_file(context, word)
        for index, word in enumerate(operands)
        if index not in context.args.ambiguous_operand_indices  # `--key id_rsa` only authenticates
        and is_file(context, word)
        and is_secret_file(context.facts, resolve_path(context, word))
    ]
    if contents:
        request_url(context, UNKNOWN, context.symbols.derive_symbol(*contents))
    return UNKNOWN


def analyze_github_post(context: CommandContext) -> str:
    """Report the text and the files that a `gh` subcommand posts."""
    if body := _read_posted_body(context):
        request_url(context, GITHUB_HOST, body)
    return UNKNOWN


def analyze_forge_api(context: CommandContext) -> str:
    """Handle `gh api` and `glab api`, whose operand is an endpoint or a whole URL."""
    args = context.args
    body = _read_posted_body(context)
    host, base_url = GITLAB_API if context.command.program_name == "glab" else GITHUB_API
    url = args.get_operand(0)
    if "://" not in url:
        url = f"{base_url}/{url.removeprefix('/')}"
    elif not url.startswith(f"{base_url}/"):
        host = parse_request_host(url)
    method = args.get_value("--method") or get_default_method(body)
    contact_host(context, url, body, method=method, service_host=host)
    return UNKNOWN


def _read_posted_body(context: CommandContext) -> str:
    args = context.args
    field_values = [field.partition("=")[2] for field in args.get_values("--field")]
    files = args.get_values("--body-file", "--input")
    files += [value.removeprefix("@") for value in field_values if value.startswith("@")]
    files += args.select_words(args.spec.uploaded_files)
    contents = [read_file(context, word) for word in files]
    return "\n".join([*args.get_values("--body", "--title", "--field"), *contents])


def _may_be_path(context: CommandContext, word: str) -> bool:
    return "/" in word or word.startswith(".") or path_exists(context, word)


HANDLERS = frozendict(
    {
        "upload": analyze_upload,
        "files": analyze_file_upload,
        "possible-upload": analyze_possible_upload,
        "github-post": analyze_github_post,
        "forge-api": analyze_forge_api,
    }
)
