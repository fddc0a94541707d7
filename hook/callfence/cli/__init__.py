"""The `callfence` command line."""
