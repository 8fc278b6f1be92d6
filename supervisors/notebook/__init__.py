"""What the supervisor needs to know about the notebook team."""
