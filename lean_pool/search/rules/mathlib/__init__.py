"""The steps that Mathlib's users take. A file that lacks one's tactic is not offered it."""
