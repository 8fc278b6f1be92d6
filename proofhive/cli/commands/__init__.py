"""One module a command, each with `run(flags)`, which returns the exit status."""
