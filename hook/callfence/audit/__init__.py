"""The audit log: writing records, querying them, and the HTML report."""
