"""Runs code in fresh, sandboxed Jupyter kernels, for any team."""
