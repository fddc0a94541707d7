"""Recognize the user's direct request for an action, which overrides a soft rule."""
