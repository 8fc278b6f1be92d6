"""A job as its client keeps it: its folder, its connection to the host, and its results."""
