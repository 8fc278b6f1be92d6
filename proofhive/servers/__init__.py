"""The front ends that other programs start: for coding agents, and for editors."""
