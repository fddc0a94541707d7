"""The adapter for OpenCode 1 and 2, and the plugin that sends it events."""
