"""The five agents that close a hole."""
