"""The notebook team's events and state."""
