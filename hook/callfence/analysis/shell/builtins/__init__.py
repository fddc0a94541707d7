"""The builtins that change shell state. Those that only print are analyzed as programs."""
