"""Starts Ray, hosts agents in actors, and ends child processes."""
