"""Best-first search over goals, with whatever rules it is given. It imports none."""
