"""OpenSpiel's Neural Fictitious Self-Play: python training/openspiel_nfsp.py hexrot

Each seat learns a best response by DQN, and the average of its responses by imitation. The average plays.
"""

import numpy as np
import torch

import ludix
from ludix.extras import needs
from ludix.scripting import Job, rate_against_bots, read_flags
from ludix_core import Game

with needs("openspiel", SystemExit):
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch import nfsp

    from ludix.openspiel import load_game

SETTINGS = {
    "hidden_layers_sizes": [128],
    "anticipatory_param": 0.3,  # the share of games in which a seat plays its best response
    "optimizer_str": "adam",
    "rl_learning_rate": 2e-3,
    "sl_learning_rate": 1e-2,
    "learn_every": 16,
    "batch_size": 256,
    "reservoir_buffer_capacity": 30_000,
    "replay_buffer_capacity": 20_000,
    "update_target_network_every": 128,
    "discount_factor": 0.7,  # a turn seldom matters beyond the next few
    "epsilon_start": 0.2,
    "epsilon_end": 0.0,
    "epsilon_decay_duration": 10_000,
    "epsilon_decay_schedule_str": "linear",
}


class AveragePolicy(ludix.Agent):
    """The learners' average networks, asked about many positions at once, as exploitability needs."""

    def __init__(self, game: Game, learners: list[nfsp.NFSP]) -> None:
        super().__init__("nfsp", game)
        self.learners = learners

    @torch.no_grad()
    def probabilities(self, turns: ludix.Turns) -> np.ndarray:
        logits = torch.empty(turns.masks.shape)
        for seat, learner in enumerate(self.learners):
            rows = turns.seats == seat
            logits[rows] = learner._avg_network(torch.from_numpy(turns.observations[rows]).float())
        return logits.masked_fill(torch.from_numpy(turns.masks == 0), -torch.inf).softmax(1).numpy()


def new_learners(game: Game, job: Job) -> list[nfsp.NFSP]:
    job.prepare()
    sizes, seats = (game.layout.size, game.action_count), range(game.players)
    return [nfsp.NFSP(seat, *sizes, seed=job.seed + seat, **SETTINGS) for seat in seats]


def train(game: Game, job: Job, learners: list[nfsp.NFSP]) -> None:
    env, steps, goes_on = rl_environment.Environment(load_game(game)), 0, job.timer()
    env.seed(job.seed)
    while goes_on(steps):
        time_step = env.reset()
        while not time_step.last():
            time_step, steps = (
                env.step([learners[time_step.current_player()].step(time_step).action]),
                steps + 1,
            )
        for learner in learners:  # the loser must see the end too
            learner.step(time_step)
    print(f"Trained for {steps:,} steps.")


def print_exploitability(when: str, agent: ludix.Agent) -> None:
    try:
        print(f"Exploitability {when}: {ludix.exploitability(agent.game, agent):.4f}", flush=True)
    except ValueError as error:
        print(f"No exploitability {when}: {error}.")


if __name__ == "__main__":
    game, job, _ = read_flags(__doc__)
    if job.network is not None:
        raise SystemExit("error: NFSP builds its own networks, so it takes no --network")
    agent = AveragePolicy(game, learners := new_learners(game, job))
    print_exploitability("before", agent)
    train(game, job, learners)
    print_exploitability("after", agent)
    rate_against_bots(game, agent, job.eval_games)
