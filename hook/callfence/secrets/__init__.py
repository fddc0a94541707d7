"""The one definition of a secret: see rules/credentials.toml.

Its uses differ in which error they must avoid. Detection and masking leave doubtful values alone,
because a false positive stops or corrupts work. Log redaction and the redacted view remove them,
because a false negative discloses a secret. Every regular expression here runs in linear time.
"""
