"""Symbolix for networks: the observation, and the compiled halves of the networks that read it."""
