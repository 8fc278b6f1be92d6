"""Results and events in words. Pure."""
