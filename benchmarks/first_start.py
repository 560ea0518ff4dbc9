"""The CPU time of a first start, which compiles, and of the next: python benchmarks/first_start.py"""

import os
import resource
import subprocess
import sys
import tempfile

ENV = "env = ludix.make_env('symbolix-small-v0'); env.reset(seed=0); env.last()"
USES = {
    "an environment": f"{ENV}; env.step(min(env.legal_moves().values()))",
    "Gymnasium, with a bot": "gymnasium.make('ludix/SymbolixSmall-v0', opponent='greedy').reset(seed=0)",
    "an evaluation of bots": "ludix.evaluate('symbolix-small-v0', 'tactician', 'greedy', games=2)",
    "a training run": "ludix.train('symbolix-small-v0', steps=1, quiet=True)",
    "a search": f"{ENV}; ludix.search(env, 'expert', 8)",
}


def cpu_seconds(code: str, folder: str) -> float:
    """Run `code` in a new process whose cache is `folder`, and return the CPU time that it took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-c", f"import gymnasium, ludix; {code}"]
    environment = os.environ | {"LUDIX_CACHE_DIR": folder}
    subprocess.run(command, cwd=folder, env=environment, check=True, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    print("| use | first start | later starts |\n| --- | --- | --- |")
    for use, code in USES.items():
        with tempfile.TemporaryDirectory() as cache:
            print(
                f"| {use} | {cpu_seconds(code, cache):.0f} s | {cpu_seconds(code, cache):.1f} s |", flush=True
            )
