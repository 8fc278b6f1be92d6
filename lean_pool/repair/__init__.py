"""Finds the broken proofs of a file, and mends them."""
