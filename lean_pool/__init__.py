"""Everything that runs Lean: toolchain, project, worker, search, checkers and gate."""
