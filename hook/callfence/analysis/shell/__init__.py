"""An abstract interpreter for bash and zsh. It knows no programs: `ShellHost` runs those."""
