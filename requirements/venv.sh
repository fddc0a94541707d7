# shellcheck shell=sh
# Sourced by install.sh and run-tests, which set $venv. Uses uv if it is available, or else pip.

VERSION_CHECK='import sys; sys.exit(sys.version_info < (3, 15))'

has_uv() { command -v uv >/dev/null; }

# Succeeds if $venv has a working interpreter of a supported version.
is_venv_usable() { "${venv:?}/bin/python" -I -c "$VERSION_CHECK" 2>/dev/null; }

create_venv() {
    if has_uv; then
        uv venv --quiet --clear --no-project --python '>=3.15' "${venv:?}"
        return
    fi
    for python in python3 python3.15 python3.16; do
        if "$python" -I -c "import ensurepip; $VERSION_CHECK" 2>/dev/null; then
            "$python" -I -m venv --clear "${venv:?}"
            return
        fi
    done
    echo "callfence needs uv, or Python 3.15+ with its venv module." >&2
    return 1
}

install_packages() {
    if has_uv; then
        uv pip install --quiet --python "$venv/bin/python" --link-mode copy --compile-bytecode "$@"
    else
        [ -e "$venv/bin/pip3" ] || "$venv/bin/python" -I -m ensurepip >/dev/null
        "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check "$@"
    fi
}
