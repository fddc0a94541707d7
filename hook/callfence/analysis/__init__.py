"""Predicts the effects of a tool call. It knows shells and programs, and no rules."""
