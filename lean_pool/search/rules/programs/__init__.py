"""Rules for programs and their specifications."""
