"""Compares two versions of a project by what their declarations mean."""
