"""Solvers for polynomial goals. What they find is only a hint: Lean checks each step. Pure."""
