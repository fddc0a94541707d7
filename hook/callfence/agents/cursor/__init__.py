"""The adapter for Cursor. It is built from Cursor's documentation, and is untested."""
