"""A/B sweeps: the spec, the plan, the result files and the verdict."""
