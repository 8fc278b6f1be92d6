"""The agents that answer a question about data files."""
