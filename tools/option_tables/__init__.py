"""Derive option arities and command lists from real programs. See docs/program-specs.md."""
