"""The cost of evaluating and solving, and the strength of search: python benchmarks/evaluation.py [GAMES]"""

import os
import subprocess
import sys
import time

import numpy as np

import ludix


def cost(*words: str) -> None:
    """Of a whole command, start-up included."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "ludix", *words], stdout=subprocess.PIPE, text=True)
    output = process.stdout.read() if process.stdout else ""
    _, status, usage = os.wait4(process.pid, 0)
    seconds, megabytes = time.perf_counter() - began, usage.ru_maxrss / 2**10  # Linux counts kilobytes
    if status:
        raise SystemExit(f"ludix {' '.join(words)} failed")
    print(f"ludix {' '.join(words)}: {seconds:.1f} s, {megabytes:,.0f} MB\n{output}")


def search_time(**options: object) -> None:
    env, seconds = ludix.make_env("symbolix", **options), []
    agent = ludix.load_agent("search", env, seed=0)
    env.reset(seed=0)
    agent.act(env)  # compiles
    for _ in range(200):
        began = time.perf_counter()
        action = agent.act(env)
        seconds.append(time.perf_counter() - began)
        env.step(action)
        if not env.legal_moves():
            env.reset()
    print(f"search {options}: {np.mean(seconds):.3f} s a move on average, {max(seconds):.3f} s at most")


if __name__ == "__main__":
    ludix.evaluate("symbolix", "pretrained", "greedy", games=2)  # compiles
    cost("eval", "symbolix", "pretrained", "greedy", "--games", "2000")
    for max_card in "234":
        cost("solve", "hexrot", "--max-card", max_card)
    search_time()
    search_time(level="advanced", players=4, variant="grand_secret")
    print(
        ludix.evaluate(
            "symbolix", "search", "tactician", games=int(sys.argv[1]) if sys.argv[1:] else 200, seed=1
        )
    )
