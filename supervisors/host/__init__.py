"""The process that owns Ray: it starts the actors, and runs its clients' jobs on them."""
