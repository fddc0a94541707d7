"""gzip and its kin, which replace each file with a compressed or decompressed one."""

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import copy_file, move_file
from callfence.analysis.runtime.paths import is_file, path_exists

SUFFIXES = frozendict(gzip=".gz", pigz=".gz", bzip2=".bz2", xz=".xz", zstd=".zst")
# By the name of a program that decompresses by default.
COMPRESSORS = frozendict(gunzip="gzip", unpigz="pigz", bunzip2="bzip2", unxz="xz", unzstd="zstd")


def analyze_compressor(context: CommandContext) -> str:
    """Report the files that it replaces. The spec covers what it prints."""
    args = context.args
    program = COMPRESSORS.get(args.name, args.name)
    if args.has_option("--stdout", "--output", "--list", "--test"):
        return ""
    suffix = args.get_value("--suffix") or SUFFIXES.get(program, SUFFIXES["gzip"])
    is_decompression = args.name in COMPRESSORS or args.has_option("--decompress")
    keeps_input = not args.has_option("--rm") if program == "zstd" else args.has_option("--keep")
    transfer_file = copy_file if keeps_input else move_file
    for source in args.operands:
        destination = source.removesuffix(suffix) if is_decompression else source + suffix
        is_refused = path_exists(context, destination) and not args.has_option("--force")
        if is_file(context, source) and destination != source and not is_refused:
            transfer_file(context, source, destination)
    return ""


HANDLERS = frozendict({"gzip": analyze_compressor})
