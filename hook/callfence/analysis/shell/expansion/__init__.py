"""Word expansion: braces, tildes, parameters, substitutions, field splitting and globs."""
