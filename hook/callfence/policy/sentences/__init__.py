"""Parse policy entries that are written as English sentences into rules."""
