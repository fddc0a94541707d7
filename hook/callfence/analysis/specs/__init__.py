"""Program specs: the schema of `rules/programs/`, its compiled form, and command-line parsing."""
