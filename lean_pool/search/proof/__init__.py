"""What becomes of the steps that a search found: a whole or partial proof, made plain."""
