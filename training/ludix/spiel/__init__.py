"""Ludix's games as OpenSpiel's games and states. Users reach them through `ludix.openspiel`."""
