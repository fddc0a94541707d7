"""`callfence compile`: have a model translate sentences into rules, and verify the result."""
