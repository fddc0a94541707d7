"""The registered hook. Python compiles a script on every run, so socket_client.py does the work."""

import sys

lazy from callfence.worker import fallback


def main(args: list[str]) -> None:
    try:
        sys.path.append(__file__.rsplit("/", 2)[0])
        # This script's loader class reads the bytecode with no import search: 2% of a call.
        client = type(sys)("socket_client")
        client.__file__ = __file__.removesuffix("client.py") + "worker/socket_client.py"
        type(globals()["__loader__"])("socket_client", client.__file__).exec_module(client)
        # The lambda defers the import of `fallback` until a call finds no worker.
        client.main(args, lambda *arguments: fallback.handle_without_worker(*arguments))
    except Exception as error:
        print(f"callfence is broken ({error!r}). Run its install.sh again.", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main(sys.argv[1:])
