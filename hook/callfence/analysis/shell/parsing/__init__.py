"""From shell source text to a syntax tree."""
