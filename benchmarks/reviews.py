"""How far a review can be trusted: python benchmarks/reviews.py"""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import ludix
from ludix_core import Record

SEED = 20_000


def games_of(game: str, agent: str, games: int, **options: Any) -> list[Record]:
    """Play `agent` against itself."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "games.jsonl"
        ludix.evaluate(game, {"a": agent, "b": agent}, games=games, seed=SEED, record=path, **options)
        return ludix.load_records(path)[::2]  # each deal is played twice


def column(reviews: list[Any], name: str) -> np.ndarray:
    """Gather one field of every reviewed move."""
    return np.array([getattr(move, name) for review in reviews for move in review])


def main() -> None:
    """Print the losses of agents of known strength, noise and bias, and the error against the solver."""
    print("Symbolix, 20 games each. Luck should average 0. Noise is the deviation of a loss over seeds.")
    for agent in ("greedy", "tactician", "expert", "master"):
        records, start = games_of("symbolix", agent, 40), time.perf_counter()
        reviews = [ludix.review(record) for record in records]
        seconds = time.perf_counter() - start
        loss, luck = column(reviews, "loss"), column(reviews, "luck")
        again, luck = column([ludix.review(record, seed=1) for record in records], "loss"), luck[luck != 0]
        print(
            f"{agent:>10}: {len(loss):,} moves, mean loss {loss.mean():.3f}, "
            f"{(loss >= 0.1).mean():.1%} bad play; "
            f"luck {luck.mean():+.3f} ± {1.96 * luck.std() / len(luck) ** 0.5:.3f}; "
            f"noise {(loss - again).std() / 2**0.5:.3f}; {1000 * seconds / len(loss):.0f} ms a move"
        )
    records = games_of("hexrot", "greedy", 200, max_card=3)
    exact, found = (
        column([ludix.review(record, agent) for record in records], "loss") for agent in ("perfect", "master")
    )
    print(
        f"HexRot with max_card=3, {len(exact):,} moves of greedy: master's loss is "
        f"{abs(exact - found).mean():.3f} from the solver's on average, "
        f"and they agree on bad play in {((exact >= 0.1) == (found >= 0.1)).mean():.1%}"
    )


if __name__ == "__main__":
    main()
