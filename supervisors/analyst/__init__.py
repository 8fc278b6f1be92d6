"""What the supervisor needs to know about the analyst team."""
