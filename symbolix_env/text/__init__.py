"""Symbolix in words: notation, positions, explanations, and the board in a terminal."""
