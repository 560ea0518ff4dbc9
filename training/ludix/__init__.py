"""Ludix: training, agents, the arena and play, for Symbolix and HexRot.

Importing it registers the environments with Gymnasium and PettingZoo. The names in `__init__.pyi` are
imported when they are first used, and torch only once a network is needed.
"""

import lazy_loader

import ludix.games  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# A compiled function here depends on its own file, the core, and the modules that it closes over.
COMPILED_FROM = ()
