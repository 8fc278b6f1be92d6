"""Finds what a job is about: Lean files, their holes, data sets and data files."""
