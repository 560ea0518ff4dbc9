"""The settings of a run."""

import dataclasses

from ludix_core.options import Options, option

DEFAULT_MINUTES = 10.0
LARGEST_ROLLOUT = 2**21


@dataclasses.dataclass(frozen=True)
class Settings(Options):
    minutes: float | None = option(
        None, "how long to train; 10 unless steps is given", within=(0.001, 1_000_000)
    )
    steps: int | None = option(
        None, "how many actions to train for, rounded up to whole updates", within=(1, 10**15)
    )
    seed: int = option(0, "of the first weights, the games and the sampling", within=(0, 2**63 - 1))
    checkpoint_every: int | None = option(
        None,
        "steps between checkpoints; by default a twentieth of the run, or five minutes",
        within=(1, 10**15),
    )
    eval_games: int = option(
        400, "games that rate each checkpoint against a bot; 0 for none", within=(0, 100_000)
    )
    threads: int = option(1, "CPU threads for torch; more help only large networks", within=(1, 256))
    width: int = option(64, "of the built-in network's hidden layers, unless init gives it", within=(2, 2048))
    parallel_games: int = option(512, "games played at once, by each rank", within=(1, 65_536))
    horizon: int = option(32, "actions in each game between updates", within=(8, 4096))
    minibatches: int = option(32, "gradient steps in each epoch", within=(1, 4096))
    epochs: int = option(1, "passes over each rollout", within=(1, 100))
    learning_rate: float = option(3e-3, "Adam's, at the start", within=(0, 1000))
    final_learning_rate: float = option(1e-4, "at the end; it changes linearly", within=(0, 1000))
    entropy: float = option(0.03, "the weight of the entropy bonus, at the start", within=(0, 10))
    final_entropy: float = option(0.005, "at the end; it changes linearly", within=(0, 10))
    discount: float = option(0.99, "for each of a seat's own decisions", within=(0, 1))
    gae_lambda: float = option(0.5, "lower trusts the value more, and higher the outcome", within=(0, 1))
    clip: float = option(0.2, "PPO's bound on the change in an action's probability", within=(0, 10))
    value_weight: float = option(2.0, "of the value loss", within=(0, 100))
    max_gradient_norm: float = option(1.0, "larger gradients are scaled down to it", within=(0, 1_000_000))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give minutes or steps, not both")
        if self.parallel_games * self.horizon > LARGEST_ROLLOUT:
            raise ValueError(f"parallel_games × horizon can be at most {LARGEST_ROLLOUT:,}")
        # Up to six decisions of each game wait for the next rollout.
        if self.minibatches > (most := self.parallel_games * (self.horizon - 6)):
            raise ValueError(f"minibatches can be at most {most} with these parallel_games and horizon")

    def progress(self, steps: int, seconds: float) -> float:
        """From 0 at the start of the run to 1 at its end."""
        return min(
            1.0, steps / self.steps if self.steps else seconds / (60 * (self.minutes or DEFAULT_MINUTES))
        )

    def learning_rate_at(self, progress: float) -> float:
        return self.learning_rate + progress * (self.final_learning_rate - self.learning_rate)

    def entropy_at(self, progress: float) -> float:
        return self.entropy + progress * (self.final_entropy - self.entropy)
