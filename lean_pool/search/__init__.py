"""The symbolic search. It runs inside a checker, on the screen of either back end."""
