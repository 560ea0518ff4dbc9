"""One ladder of the built-in Symbolix agents, and `master` against itself: python benchmarks/ladder.py"""

import argparse
import time

import numpy as np
from cores import on_cores

import ludix
from ludix.arena.matches import Match
from ludix.arena.seating import seatings
from ludix.arena.statistics import fit_ratings, score_interval, shares
from ludix_core.seeds import spawn_seeds

NAMES = ("master", "expert", "search", "pretrained", "tactician", "greedy", "random")
ANCHOR = "pretrained"  # near the middle, since an anchor that never wins would widen every interval
TIMED_MOVES = 300


def milliseconds_a_move(name: str) -> tuple[float, float]:
    """Return the mean and the longest time of `act`, over the moves that offer a choice."""
    env = ludix.make_env("symbolix")
    seconds: list[float] = []
    agent, opponent = (ludix.load_agent(each, env, seed=0) for each in (name, "tactician"))
    env.reset(seed=0)
    agent.act(env)  # compiles
    while len(seconds) < TIMED_MOVES:
        if len(env.legal_moves()) > 1:
            began = time.perf_counter()
            agent.act(env)
            seconds.append(time.perf_counter() - began)
        env.step(opponent.act(env))
        if not env.legal_moves():
            env.reset()
    return 1000 * float(np.mean(seconds)), 1000 * max(seconds)


def play(names: tuple[str, ...], seated: np.ndarray, seed: int) -> np.ndarray:
    """Return each seat's reward in each game of each deal of `seated`."""
    game = ludix.make_game("symbolix")
    agents = [ludix.load_agent(name, game) for name in names]
    seeds = spawn_seeds(seed, len(seated)).repeat(seated.shape[1])
    rewards = (
        Match(game, agents, names, seated.reshape(-1, 2), seeds, np.random.default_rng(seed)).play().rewards
    )
    return rewards.reshape(seated.shape)


def print_ladder(games: int, seed: int) -> None:
    """Play a tournament in which each agent has `games` games."""
    seated = seatings(len(NAMES), 2, games // 4, np.random.default_rng(seed))
    rewards = play(NAMES, seated, seed)
    ratings, reaches = fit_ratings(seated, shares(rewards), NAMES.index(ANCHOR))
    print(
        "| agent | Elo | 95% interval | drawn | ms a move | at most |\n| --- | --- | --- | --- | --- | --- |"
    )
    for index in np.argsort(-ratings):
        rating, reach, drawn = ratings[index], reaches[index], (rewards[seated == index] == 0).mean()
        with on_cores(1):
            mean, longest = milliseconds_a_move(NAMES[index])
        print(
            f"| `{NAMES[index]}` | {rating:.0f} | {rating - reach:.0f} to {rating + reach:.0f} | {drawn:.1%} "
            f"| {mean:.2f} | {longest:.1f} |"
        )


def print_mirror_match(games: int, seed: int) -> None:
    """Play `master` against itself, once on each of `games` deals."""
    rewards = play(("master",), np.zeros((games, 1, 2), np.int64), seed)[:, 0]
    for what, outcomes in (("drawn", rewards[:, 0] == 0), ("the first seat scores", shares(rewards)[:, 0])):
        low, high = score_interval(outcomes.astype(float))
        print(f"`master` against itself, {games} games: {what} {outcomes.mean():.1%} ({low:.1%}, {high:.1%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=400, help="for each agent of the ladder")
    parser.add_argument("--mirror-games", type=int, default=400, help="of master against itself")
    parser.add_argument("--seed", type=int, default=7)
    given = parser.parse_args()
    if given.games:
        print_ladder(given.games, given.seed)
    if given.mirror_games:
        print_mirror_match(given.mirror_games, given.seed)
