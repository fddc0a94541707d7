"""The types that every stage shares. This package performs no I/O."""
