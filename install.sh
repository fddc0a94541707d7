#!/bin/sh
# Installs callfence into a private environment, proves that it denies, and registers it.
# Run it again to upgrade or repair.
set -eu

print_usage() {
    cat <<'END'
Usage: ./install.sh [--agent NAME | --no-register | --managed]

  (no option)    install for this user, and register in the user's Claude Code settings
  --agent NAME   the same for codex, gemini, copilot or opencode
  --no-register  install for this user, for projects and the plugin that register callfence
  --managed      as root: install in /usr/local, and register in the managed settings

CALLFENCE_PREFIX replaces ~/.local or /usr/local.
To register in a project, run `callfence install --project` there afterwards.
END
}

case "$*" in
"" | --no-register | "--agent claude" | "--agent codex" | "--agent gemini" | "--agent copilot" | "--agent opencode")
    prefix=${CALLFENCE_PREFIX:-$HOME/.local}
    ;;
--managed)
    prefix=${CALLFENCE_PREFIX:-/usr/local}
    umask 022 # every user runs this copy, and any Python that uv fetches for it
    export UV_PYTHON_INSTALL_DIR="$prefix/share/callfence/python"
    ;;
-h | --help) print_usage && exit ;;
*)
    printf 'install.sh: invalid arguments: %s\n' "$*" >&2
    print_usage >&2
    exit 2
    ;;
esac

mkdir -p "$prefix/bin" "$prefix/share/callfence"
prefix=$(CDPATH='' cd -- "$prefix" && pwd)
target=$prefix/share/callfence/venv
venv=$target.staging
checkout=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
# shellcheck source=requirements/venv.sh
. "$checkout/requirements/venv.sh"

# The new environment is built and tested beside the current one, which a failure leaves working.
build_environment() (
    cd "$checkout" # away from the caller's project, which may pin another Python or index
    create_venv
    install_packages --require-hashes -r requirements/run.txt
    install_packages --force-reinstall --no-deps .
    # No policy can permit this command, and `check` never runs it.
    if ! "$venv/bin/python" -I -m callfence check 'callfence uninstall' | grep -q '^deny:'; then
        echo "The new installation did not deny a test call." >&2
        exit 1
    fi
)

activate_environment() {
    # The registered command names lib/pythonX.Y, and running conversations keep that command.
    current_library=$(cd "$venv/lib" && echo python3.*)
    for library in "$target"/lib/python3.*; do
        if [ -e "$library" ] && [ "${library##*/}" != "$current_library" ]; then
            ln -s "$current_library" "$venv/lib/${library##*/}"
        fi
    done
    launcher=$(sed 's|venv\.staging/bin/|venv/bin/|' "$venv/bin/callfence")
    printf '%s\n' "$launcher" >"$venv/bin/callfence"
    rm -rf "$target.previous"
    [ ! -e "$target" ] || mv "$target" "$target.previous"
    mv "$venv" "$target"
    rm -rf "$target.previous"
}

echo "Installing callfence in $target"
trap 'rm -rf "$venv"; echo "The installation failed. Nothing was changed." >&2' EXIT
build_environment
trap - EXIT
activate_environment
ln -sf "$target/bin/callfence" "$prefix/bin/callfence"
"$target/bin/python" -I -m callfence install "$@"

case ":$PATH:" in
*":$prefix/bin:"*) ;;
*) echo "To use the callfence command, add $prefix/bin to your PATH." ;;
esac
