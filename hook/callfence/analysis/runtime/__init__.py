"""What a program handler works with: its context, and operations on files, hosts and commands."""
