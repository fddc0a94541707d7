"""Self-protection: whether a change to a file would weaken callfence itself."""
