"""The agents of each team, and the runtime and model layer that serve them."""
