"""Symbolix as a picture, and how its moves are clicked."""
