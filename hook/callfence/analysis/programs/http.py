"""HTTP clients: curl, wget, HTTPie and lwp-request."""

import os
import re

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import read_file, request_url, show_output, write_file
from callfence.analysis.runtime.network import get_default_method
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import is_concrete

# `@file`, `name@file`, `name=@file;type=text/plain` or `name=<file`
CURL_FILE_REFERENCE = re.compile(r"(?:[^=@]*=[@<]|\w*@)([^;]+)")
HTTPIE_METHOD = re.compile(r"[A-Z]+|get|head|post|put|patch|delete|options")
HTTPIE_HEADER = re.compile(r"[\w-]+:(?!=)")
HTTPIE_FILE_REFERENCE = re.compile(r"\w*:?=?@(.+)")


def analyze_curl(context: CommandContext) -> str:
    args = context.args
    body = "&".join(_read_curl_body(context))
    headers = _read_curl_headers(context)
    urls = [*args.operands, *args.get_values("--url")]
    method = _get_curl_method(context, body)
    response = "".join(
        request_url(context, url, body, "\n".join(headers), method) for url in urls if url
    )
    if args.has_option("--verbose", "--trace"):
        show_output(context, "".join(headers))
    output_files = args.get_values("--output")
    if args.has_option("--remote-name"):
        output_files += [os.path.basename(url.partition("?")[0]) for url in urls]
    output_directory = args.get_value("--output-dir")
    output_files = [os.path.join(output_directory, word) for word in output_files]
    return _save_response(context, response, output_files)


def analyze_wget(context: CommandContext) -> str:
    args = context.args
    body_parts = args.get_values("--post-data")
    body_parts += [read_file(context, word) for word in args.get_values("--post-file")]
    body = "&".join(body_parts)
    headers = "\n".join(args.get_values("--header"))
    method = args.get_value("--method") or get_default_method(body)
    response = "".join(request_url(context, url, body, headers, method) for url in args.operands)
    if args.has_option("--output-document"):
        return _save_response(context, response, args.get_values("--output-document"))
    output_directory = args.get_value("--directory-prefix")
    for url in args.operands:
        path = os.path.join(output_directory, os.path.basename(url) or "index.html")
        write_file(context, path, response, EffectKind.WRITE_APPEND)  # wget never overwrites
    return ""


def analyze_httpie(context: CommandContext) -> str:
    operands = context.args.operands
    method = ""
    if len(operands) > 1 and HTTPIE_METHOD.fullmatch(operands[0]):
        method, *operands = operands
    url, *request_items = operands or [""]
    headers = []
    fields = []
    for item in request_items:
        if HTTPIE_HEADER.match(item):
            headers.append(item)
        elif reference := HTTPIE_FILE_REFERENCE.match(item):
            fields.append(read_file(context, reference[1]))
        else:
            fields.append(item)
    body = "&".join([*fields, *context.args.get_values("--raw")]) + context.scope.stdin
    method = method or get_default_method(body)
    if context.args.has_option("--offline"):  # it prints the request instead of sending it
        request = context.symbols.derive_symbol(
            url, *headers, body, context.args.get_value("--auth")
        )
        return _save_response(context, request, context.args.get_values("--output"))
    response = request_url(context, url, body, "\n".join(headers), method)
    return _save_response(context, response, context.args.get_values("--output"))


def analyze_lwp_request(context: CommandContext) -> str:
    args = context.args
    method = args.get_value("-m") or "GET"
    body = "" if method.upper() in ("GET", "HEAD") else context.scope.stdin
    credentials = [f"Authorization: {value}" for value in args.get_values("-C")]
    headers = "\n".join([*args.get_values("-H"), *credentials])
    return "".join(request_url(context, url, body, headers, method) for url in args.operands)


def _get_curl_method(context: CommandContext, body: str) -> str:
    args = context.args
    if method := args.get_value("--request"):
        return method
    if args.has_option("--head"):
        return "HEAD"
    if args.has_option("--get", "-G"):
        return "GET"
    return "PUT" if args.has_option("--upload-file") else get_default_method(body)


def _read_curl_body(context: CommandContext) -> list[str]:
    args = context.args
    parts = [_expand_file_reference(context, data) for data in args.get_values("--data", "--form")]
    parts += args.get_values("--data-raw")
    for word in args.get_values("--upload-file"):
        parts.append(read_file(context, "-" if word == "." else word))  # `.` is also stdin
    return parts


def _read_curl_headers(context: CommandContext) -> list[str]:
    args = context.args
    headers = [
        _expand_file_reference(context, header) if header.startswith("@") else header
        for header in args.get_values("--header")
    ]
    # Like a header, these reach the host without changing the method.
    for value in args.get_values("--url-query", "--variable"):
        headers.append(_expand_file_reference(context, value))
    return headers + [f"Authorization: {value}" for value in args.get_values("--user", "--cookie")]


def _expand_file_reference(context: CommandContext, value: str) -> str:
    """Return the content of the file that the curl option's `value` refers to, or else `value`."""
    if is_concrete(value[:1]) and (reference := CURL_FILE_REFERENCE.match(value)):
        return read_file(context, reference[1].strip('"'))
    return value


def _save_response(context: CommandContext, response: str, output_files: list[str]) -> str:
    """Report a write to each of `output_files`, and return the command's standard output."""
    for word in output_files:
        if word != "-":
            write_file(context, word, response)
    return response if not output_files or "-" in output_files else ""


HANDLERS = frozendict(
    {
        "curl": analyze_curl,
        "wget": analyze_wget,
        "httpie": analyze_httpie,
        "lwp-request": analyze_lwp_request,
    }
)
