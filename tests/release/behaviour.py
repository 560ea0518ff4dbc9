"""The games that the yardsticks play from fixed seeds."""

import warnings

import ludix
from ludix.agents import OtherOptionsWarning

CARDS = {"players": 3, "level": "advanced", "variant": "grand_secret", "secret_colours": True}
TABLES = {
    "symbolix": ("symbolix", {}, ("random", "greedy", "tactician", "pretrained", "expert")),
    "symbolix with cards": ("symbolix", CARDS, ("greedy", "tactician", "pretrained")),
    "symbolix, advanced": ("symbolix", {"level": "advanced", "cards_per_player": 2}, ("pretrained",)),
    "symbolix, one card each": ("symbolix", {"level": "advanced"}, ("expert",)),
    "symbolix for four": ("symbolix", {"players": 4, "level": "normal"}, ("pretrained", "expert")),
    "symbolix for four, advanced": ("symbolix", {"players": 4, "level": "advanced"}, ("expert",)),
    "hexrot": ("hexrot", {}, ("random", "greedy", "pretrained")),
    "hexrot, longer cards": ("hexrot", {"max_card": 3}, ("pretrained",)),
}
CASES = [f"{table}: {agent}" for table, (_, _, agents) in TABLES.items() for agent in agents]


def games_of(case):
    """The agent's moves in the arena and through `act`."""
    table, agent = case.split(": ")
    game = ludix.make_game(TABLES[table][0], **TABLES[table][1])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OtherOptionsWarning)
        records = [*_in_the_arena(game, agent), _through_act(game, agent)]
        return [", ".join(move for _, move in record.moves) for record in records]


def _in_the_arena(game, agent):
    ludix.evaluate(game, agent, "random", games=4, seed=1, record="games.jsonl")
    return ludix.load_records("games.jsonl")


def _through_act(game, name):
    env = ludix.make_env(game.name, max_cycles=50, **game.options.as_dict())
    env.reset(seed=2)
    agent = ludix.load_agent(name, env, seed=3)
    while env.last()[0]["action_mask"].any():
        env.step(agent.act(env))
    return env.record()
