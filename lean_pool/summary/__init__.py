"""Compiles Lean text, errors and all, and reads from the compiled files what it means."""
