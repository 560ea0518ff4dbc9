"""The compiled rules of HexRot."""
