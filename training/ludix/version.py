"""The version of Ludix, which packaging reads from here too."""

__version__ = "0.3.0"
