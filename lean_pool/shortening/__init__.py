"""Makes right proofs short and plain."""
