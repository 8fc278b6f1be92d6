"""Parses the code of a cell. Pure."""

import ast
import re


def parsed(code: str) -> ast.Module:
    """IPython's own lines are left out, and code that does not parse is empty."""
    try:
        return ast.parse(re.sub(r"(?m)^(\s*)[%!][a-zA-Z%].*", r"\1pass", code))
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])
