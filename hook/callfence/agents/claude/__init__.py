"""The adapter for Claude Code: hook events, settings, registration and transcripts."""
