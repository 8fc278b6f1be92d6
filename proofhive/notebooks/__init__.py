"""Notebooks as files: reading, tasks, the check and its report."""
