"""Ask a model about sentences that are not parsed, and about questions that a parse leaves open."""
