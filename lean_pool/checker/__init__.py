"""A checker: it answers one request at a time, with either back end."""
