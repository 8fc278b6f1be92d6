"""The symbolic search. It runs inside a checker, on goals saved in the worker."""
