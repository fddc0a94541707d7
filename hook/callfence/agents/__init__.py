"""One adapter per coding agent. No other package knows the formats of an agent."""
