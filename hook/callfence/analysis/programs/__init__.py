"""Handlers for the programs whose behaviour a spec alone cannot describe."""
