"""The native back end: the Lean program in `lean_pool/worker`, and its processes."""
