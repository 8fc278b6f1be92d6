"""What rules can ask about a goal, beyond its facts. Each answer takes work in Lean."""
