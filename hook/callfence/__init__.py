"""callfence works out what a Claude Code tool call would do, and holds it against your rules."""
