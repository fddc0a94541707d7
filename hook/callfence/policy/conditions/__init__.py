"""The conditions behind the keys of a `match` table. Each tests one property of one effect."""
