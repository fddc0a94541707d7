"""Abstract interpretation of Python, JavaScript, awk, Perl, Ruby and PHP programs.

Each language is translated to Python's `ast`, which one evaluator walks. `rules/library.toml` maps
the library functions that a program calls to the actions that model them.
"""
