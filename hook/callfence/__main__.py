"""The `callfence` executable. `callfence hook` must not pay for the command line's imports."""

import gc
import sys

lazy from callfence.cli.app import main as run_command_line
lazy from callfence.client import main as run_hook_client
lazy from callfence.cold_start import optimize_for_single_use


def main() -> None:
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        run_hook_client(sys.argv[2:])
    else:
        optimize_for_single_use()
        try:
            run_command_line()
        finally:
            gc.freeze()  # otherwise the interpreter's shutdown traverses every imported object


if __name__ == "__main__":
    main()
