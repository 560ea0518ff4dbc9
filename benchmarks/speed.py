"""Ludix beside its peers, as ratios taken in one run: make bench"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import contenders as c
from cores import on_cores
from matplotlib.figure import Figure

import ludix
import symbolix_env

ROUNDS, SECONDS_A_ROUND = 15, 0.2
BASIC, ADVANCED, HEXROT = "Symbolix batch", "Symbolix batch, advanced, 6 players", "HexRot batch"
AEC, COPY, FILLING = "Symbolix AEC loop", "Symbolix copy", "only filling Symbolix's buffers"
SMALL, LARGE, TWO_THREADS = "Symbolix batch of 10,000", "Symbolix batch of 100,000", "the same, two threads"
LARGE_FILLING, TWO_THREAD_FILLING = "only filling the buffers of 100,000", "the same filling, two threads"
CONNECT_FOUR = "PettingZoo connect_four_v3"


def race(contenders: list[c.Contender]) -> dict[str, float]:
    """Median steps a second. The rounds are interleaved, so that a busy moment hits everyone alike."""
    rates: dict[str, list[float]] = {contender.name: [] for contender in contenders}
    for contender in contenders * (ROUNDS + 1):
        steps, counted, began = 0, 0.0, time.perf_counter()
        while (spent := time.perf_counter() - began) < SECONDS_A_ROUND:
            made = contender.run()
            steps, counted = (
                (steps + made, 0) if isinstance(made, int) else (steps + made.steps, counted + made.seconds)
            )
        rates[contender.name].append(steps / (counted or spent))
    medians = {name: statistics.median(found[1:]) for name, found in rates.items()}  # the first warms up
    for name, observation, actions, _ in contenders:
        print(f"| {name} | {observation} | {actions or ''} | {medians[name]:,.0f} |", flush=True)
    return medians


def views() -> dict[str, float]:
    """Race the views that libraries use, each against `greedy`, and return their ratios."""
    compact = {"dtype": "uint8", "copy": False}
    contenders = [
        c.single_view("gymnasium.make", "ludix/Symbolix-v0", opponent="greedy"),
        c.single_view("CartPole-v1", "CartPole-v1"),
        c.ludix_batch("the batch, picking included", "symbolix", 1024),
        c.batch_step("the batch, step alone", 1024),
        c.pgx_step("othello", 1024),
        c.vector_view("make_vec", 1024),
        c.vector_view("make_vec, uint8, no copy", 1024, **compact),
        c.vector_view("make_vec, planes", 1024, observation="planes"),
        c.vector_view("make_vec, planes, uint8", 1024, observation="planes", dtype="uint8"),
        c.vector_view("make_vec, jumps, uint8", 1024, observation="jumps", dtype="uint8"),
        c.sb3_view("SeatVecEnv", 1024),
        c.sb3_view("SeatVecEnv, uint8, no copy", 1024, **compact),
    ]
    with on_cores(1):
        single, cart_pole, batch, cooled, othello, *vectors = race(contenders).values()
    return {
        "gymnasium.make over CartPole-v1": single / cart_pole,
        **{
            f"{each.name} over the batch": rate / batch
            for each, rate in zip(contenders[5:], vectors, strict=True)
        },
        "the batch over pgx othello, step alone": cooled / othello,
    }


def forking() -> dict[str, float]:
    """Race what search and central critics ask of a batch, and its history, against its plain stepping."""
    hardest: dict[str, Any] = {"level": "advanced", "players": 6, "variant": "grand_secret"}
    ratios: dict[str, float] = {}
    for title, game, options in (
        (BASIC, "symbolix", {}),
        (ADVANCED, "symbolix", hardest),
        (HEXROT, "hexrot", {}),
    ):
        stepping = c.ludix_batch(title, game, 1024, **options)
        with_history = c.ludix_batch("stepping with history", game, 1024, history=True, **options)
        with on_cores(1):
            rates = race([stepping, with_history, *c.forking(game, 1024, **options)])
        plain = rates.pop(title)
        ratios |= {f"{name} over the {title}": rate / plain for name, rate in rates.items()}
    return ratios


def searching() -> dict[str, float]:
    """Race search against mctx, with a guide that does no work on both sides."""
    size, simulations = 256, 32
    contenders = [
        c.ludix_search(f"{title}, {method}", title.lower(), size, simulations, method)
        for title in ("Symbolix", "HexRot")
        for method in ("gumbel", "puct")
    ]
    with on_cores(1):
        *ours, theirs = race([*contenders, c.mctx_search("othello", size, simulations)]).items()
    return {f"search, {name}, over {theirs[0]}": rate / theirs[1] for name, rate in ours}


def in_jax() -> dict[str, float]:
    """Race compiled rollouts of `ludix.pgx` against pgx's `othello`."""
    with on_cores(1):
        import pgx
        from pgx.experimental import auto_reset

        import ludix.pgx

        othello, plain = pgx.make("othello"), ludix.pgx.make("symbolix")
        restarting = {
            "Symbolix": ludix.pgx.make("symbolix", autoreset=True),
            "Symbolix, jumps": ludix.pgx.make("symbolix", autoreset=True, observation="jumps"),
            "HexRot": ludix.pgx.make("hexrot", autoreset=True),
        }
        contenders = [
            *(c.jax_rollout(name, env, env.step, 1024) for name, env in restarting.items()),
            c.jax_rollout("Symbolix, pgx's auto_reset", plain, auto_reset(plain.step, plain.init), 1024),
            c.jax_rollout("pgx othello", othello, auto_reset(othello.step, othello.init), 1024),
        ]
        *ours, theirs = race(contenders).items()
    return {f"a rollout in JAX, {name}, over {theirs[0]}": rate / theirs[1] for name, rate in ours}


def in_open_spiel() -> dict[str, float]:
    """Race both games inside OpenSpiel against two of its own that are written in Python."""
    names = ("ludix_symbolix", "ludix_hexrot", "python_block_dominoes", "python_tic_tac_toe")
    ratios: dict[str, float] = {}
    for as_lists in (False, True):
        with on_cores(1):
            rates = list(race([c.open_spiel_in_python(name, as_lists) for name in names]).items())
        ratios |= {
            f"{ours} over {peer}": rate / theirs for ours, rate in rates[:2] for peer, theirs in rates[2:]
        }
    return ratios


def show(ratios: dict[str, float]) -> None:
    print("\n| what | measured |\n| --- | --- |")
    print("\n".join(f"| {what} | {measured:.2f} |" for what, measured in ratios.items()))


def bytes_for_each_game(size: int) -> float:
    tracemalloc.start()
    batch = symbolix_env.batch(size, seed=0)
    batch.step(batch.random_actions())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / size


def seconds_to_first_step() -> list[float]:
    """With an empty cache, then with a full one."""
    program = "import symbolix_env as s; e = s.env(); e.reset(); e.last(); e.step(366)"
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", program],
                env=os.environ | {"LUDIX_CACHE_DIR": cache},
                check=True,
                capture_output=True,
            )
            seconds.append(time.perf_counter() - began)
    return seconds


def plot(rates: dict[str, float], path: Path) -> None:
    shown = dict(
        sorted(
            ((name, rate) for name, rate in rates.items() if name not in (COPY, FILLING)),
            key=lambda pair: pair[1],
        )
    )
    figure = Figure((8, 4), layout="constrained")
    axes = figure.subplots()
    colours = ["#1f5fa8" if name.startswith(("Symbolix", "HexRot")) else "#9aa3b2" for name in shown]
    axes.bar_label(
        axes.barh(list(shown), list(shown.values()), color=colours, log=True), fmt="{:,.0f}", padding=3
    )
    axes.set(xlabel="steps a second on one core, with an observation and a mask", xlim=(1e3, 3e8))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--plot", type=Path, help="save a bar chart")
    choice.add_argument("--views", action="store_true", help="time only the views that libraries use")
    choice.add_argument(
        "--forking", action="store_true", help="time only restore, resample, state and history"
    )
    choice.add_argument("--search", action="store_true", help="time only search, whose step is a simulation")
    choice.add_argument("--openspiel", action="store_true", help="time only the games inside OpenSpiel")
    choice.add_argument("--jax", action="store_true", help="time only compiled rollouts in JAX")
    given = parser.parse_args()
    print("Timed: picking a random legal action, stepping, restarting finished games, and each step's")
    print("observation and mask. Not timed: compiling. Batches hold 1,024 games unless they say otherwise.\n")
    print("| contender | observation | actions | steps a second |\n| --- | --- | --- | --- |")
    if given.views:
        show(views())
    elif given.forking:
        show(forking())
    elif given.search:
        show(searching())
    elif given.openspiel:
        show(in_open_spiel())
    elif given.jax:
        show(in_jax())
    else:
        show(engines(given.plot) | views() | forking() | searching() | in_open_spiel() | in_jax())


def engines(chart: Path | None) -> dict[str, float]:
    """Race the batches and the AEC loop against their peers, and return the ratios."""
    with on_cores(1):
        from pettingzoo.classic.connect_four.connect_four import env as connect_four

        rate = race(
            [
                c.ludix_batch(BASIC, "symbolix", 1024),
                c.ludix_batch(ADVANCED, "symbolix", 1024, level="advanced", players=6),
                c.ludix_batch(HEXROT, "hexrot", 1024),
                c.only_filling(FILLING, "symbolix", 1024),
                *(c.pgx_batch(name, 1024) for name in ("othello", "hex")),
                c.aec_loop(AEC, ludix.make_env("symbolix")),
                c.copying(COPY),
                c.aec_loop(CONNECT_FOUR, connect_four()),
                *(c.open_spiel(name, mask) for name in ("chinese_checkers", "hex") for mask in (True, False)),
            ]
        )
    with on_cores(2):
        sizes = ((SMALL, 10_000, 1), (LARGE, 100_000, 1), (TWO_THREADS, 100_000, 2))
        fillings = ((LARGE_FILLING, 100_000, 1), (TWO_THREAD_FILLING, 100_000, 2))
        large = race(
            [c.ludix_batch(name, "symbolix", size, threads) for name, size, threads in sizes]
            + [c.only_filling(name, "symbolix", size, threads) for name, size, threads in fillings]
        )
    first, later = seconds_to_first_step()
    fastest_pgx = max(rate["pgx othello"], rate["pgx hex"])
    ratios = {
        "Symbolix batch over the faster pgx game": rate[BASIC] / fastest_pgx,
        "advanced with six players over basic": rate[ADVANCED] / rate[BASIC],
        "HexRot over Symbolix": rate[HEXROT] / rate[BASIC],
        "the time to fill the buffers, over a step's": rate[BASIC] / rate[FILLING],
        "two threads over one": large[TWO_THREADS] / large[LARGE],
        "the same, for only filling": large[TWO_THREAD_FILLING] / large[LARGE_FILLING],
        "time for each game, 100,000 over 10,000": large[SMALL] / large[LARGE],
        "memory for each game, the same": bytes_for_each_game(100_000) / bytes_for_each_game(10_000),
        "AEC loop over connect_four_v3": rate[AEC] / rate[CONNECT_FOUR],
        "AEC loop over chinese_checkers": rate[AEC] / rate["OpenSpiel chinese_checkers"],
        "the same, when it builds no mask": rate[AEC] / rate["OpenSpiel chinese_checkers, no mask"],
        "a deep copy, in AEC steps": rate[AEC] / rate[COPY],
        "seconds to the first step, compiled": later,
        "seconds to the first step, the first time": first,
    }
    if chart:
        plot(rate, chart)
    return ratios


if __name__ == "__main__":
    main()
