"""Policy: loading rules from their layers, matching them against effects, and overriding them."""
