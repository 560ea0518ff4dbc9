"""Symbolix under a versioned name, as PettingZoo's own games have. The rules of a version never change."""

from symbolix_env import env, raw_env

__all__ = ["env", "raw_env"]
