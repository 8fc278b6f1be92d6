"""Reports on any job, from its log alone."""
