"""The three agents that deliver a notebook."""
