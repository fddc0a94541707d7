"""File I/O that several packages share: configuration files, shipped data and line readers."""
