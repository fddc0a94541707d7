"""Copies of the content that git cannot restore, a journal of its changes, and their undoing."""
