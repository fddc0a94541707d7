"""Read-only filesystem and git queries: the only I/O that a decision depends on."""
