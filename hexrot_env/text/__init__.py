"""HexRot in words: notation, positions, explanations, and the piece in a terminal."""
