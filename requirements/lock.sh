#!/bin/sh
# Locks the dependencies in pyproject.toml, for every platform. `--upgrade` moves the pins.
set -eu
cd -- "$(dirname -- "$0")/.."

lock() {
    uv pip compile pyproject.toml --quiet --universal --python-version 3.15 --generate-hashes \
        --no-annotate --custom-compile-command requirements/lock.sh "$@"
}
lock --output-file requirements/run.txt "$@"
lock --output-file requirements/dev.txt --group dev --constraints requirements/run.txt "$@"
