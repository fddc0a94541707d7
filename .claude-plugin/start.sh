# shellcheck shell=sh
# Installs callfence for a user who has none, and upgrades it with the plugin.
manifest=$CLAUDE_PLUGIN_ROOT/.claude-plugin/plugin.json
installed=$CLAUDE_PLUGIN_DATA/installed.json
if [ ! -r "$HOME/.local/share/callfence/hook.sh" ] ||
    { [ -e "$installed" ] && ! cmp -s "$manifest" "$installed"; }; then
    # A project's `env` setting reaches hooks, and must not choose what is installed, or where.
    env -i HOME="$HOME" CLAUDE_CONFIG_DIR="${CLAUDE_PLUGIN_DATA%/plugins/data/*}" \
        UV_SYSTEM_CERTS=1 HTTPS_PROXY="${HTTPS_PROXY:-${https_proxy:-}}" \
        PATH="$HOME/.local/bin:$HOME/.pyenv/shims:/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin" \
        sh "$CLAUDE_PLUGIN_ROOT/install.sh" --no-register </dev/null >&2 &&
        mkdir -p "$CLAUDE_PLUGIN_DATA" && cp "$manifest" "$installed"
fi
# shellcheck source=.claude-plugin/hook.sh
. "$CLAUDE_PLUGIN_ROOT/.claude-plugin/hook.sh"
