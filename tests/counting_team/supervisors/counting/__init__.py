"""Two agents take turns to count to a goal."""
