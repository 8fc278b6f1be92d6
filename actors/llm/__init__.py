"""Calls language models for any team: wire protocols, faults, limits and budgets."""
