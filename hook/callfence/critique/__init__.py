"""The policy linter. It works offline, and only analyzes calls: it never runs one."""
