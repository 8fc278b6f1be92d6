"""The analyst team's events and state."""
