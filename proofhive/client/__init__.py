"""The Python client, and what it returns."""
