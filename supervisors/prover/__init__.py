"""What the supervisor and the host need to know about the prover team."""
