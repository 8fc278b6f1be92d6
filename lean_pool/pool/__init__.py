"""Which checker answers which request, and on which node."""
