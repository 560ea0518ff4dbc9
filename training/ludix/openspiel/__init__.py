"""Ludix in OpenSpiel. Importing it registers `ludix_symbolix`, `ludix_hexrot`, and each task by its name."""

from ludix.extras import needs

with needs("openspiel"):
    from ludix.openspiel.bots import AgentBot
    from ludix.openspiel.games import SpielGame, load_game, register_games
    from ludix.openspiel.states import SpielState

__all__ = ["AgentBot", "SpielGame", "SpielState", "load_game"]

register_games()
