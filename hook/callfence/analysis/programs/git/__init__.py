"""Handlers for git's subcommands."""
