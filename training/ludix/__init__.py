"""Ludix: training, agents, the arena and play, for Symbolix and HexRot."""

# Compiled code here calls into these packages, so its cache depends on their sources too.
COMPILES_IN = ("symbolix_env",)
