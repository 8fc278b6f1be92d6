"""How a project compiles its files: its toolchain, Lake, and its compiled imports."""
