# shellcheck shell=sh
# Runs the user's own installation, whose launcher never returns.
launcher=$HOME/.local/share/callfence/hook.sh
# shellcheck source=/dev/null
[ -r "$launcher" ] && . "$launcher"
echo "The callfence plugin is not set up, so tool calls are blocked. The user can set it up with:" \
    "sh '$CLAUDE_PLUGIN_ROOT/install.sh' --no-register" >&2
exit 2
