"""Lean source as text. Pure: nothing here runs Lean."""
