"""Train an agent with Ludix's own self-play PPO, and rate it: python training/selfplay.py symbolix"""

import ludix
from ludix.scripting import rate_against_bots, read_flags

if __name__ == "__main__":
    game, job, extras = read_flags(__doc__, out="the run's folder (default: runs/GAME-N)")
    length = {"steps": job.steps} if job.steps else {"minutes": job.minutes}
    threads = {"threads": job.threads} if job.threads else {}

    # Any setting of docs/reference/settings.md is a keyword here.
    run = ludix.train(game, out=extras.get("out"), network=job.network, seed=job.seed, **length | threads)
    print(f"Saved {run.latest} after {run.steps:,} steps.")

    agent = ludix.load_agent(run, game, network=job.network)
    rate_against_bots(game, agent, job.eval_games)
