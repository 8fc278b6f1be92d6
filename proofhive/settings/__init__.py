"""Where a job's settings come from: flags, variables and files."""
