"""One module per subcommand. `cli/app.py` registers them."""
