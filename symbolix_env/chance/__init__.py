"""The chance of Symbolix, draw by draw, and what the mover can expect of it."""
