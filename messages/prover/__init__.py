"""The prover team's payloads, events and state."""
