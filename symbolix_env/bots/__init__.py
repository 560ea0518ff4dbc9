"""The scripted players of Symbolix, and their measures of a hand and of a turn."""
