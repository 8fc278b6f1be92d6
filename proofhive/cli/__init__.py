"""The command line."""

from proofhive.cli.app import main

__all__ = ["main"]
