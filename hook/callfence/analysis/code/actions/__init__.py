"""Models of library functions. `registry.py` maps each `Action` to its implementation."""
