"""The settings that every run has, and those of each algorithm."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from ludix_core.native.threads import default_threads, omp_threads, usable_cores
from ludix_core.options import Options, option, with_default

DEFAULT_MINUTES = 10.0
MAX_ROLLOUT = 2**21


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunSettings(Options):
    """The settings of a run, whatever its algorithm. A learner's own settings extend it.

    Attributes:
        algorithm: The name by which `train` and settings files know the learner.
    """

    algorithm: ClassVar[str]
    _MAX_PENDING: ClassVar[int] = 0  # of each game's transitions, which wait for the next rollout

    minutes: float | None = option(
        None, "How long to train. It is 10 unless steps is given.", within=(0.001, 1_000_000)
    )
    steps: int | None = option(
        None, "How many steps to train for, rounded up to whole updates.", within=(1, 10**15)
    )
    seed: int = option(0, "The seed of the first weights, the games and the sampling.", within=(0, 2**63 - 1))
    checkpoint_every: int | None = option(
        None,
        "The steps between checkpoints. By default it is a twentieth of the run, or five minutes.",
        within=(1, 10**15),
    )
    eval_games: int = option(
        400, "The games that rate each checkpoint against a bot. With 0, none is rated.", within=(0, 100_000)
    )
    threads: int = option(
        0,
        "The CPU threads of each process. They never change the weights. With 0 it uses every usable core.",
        within=(0, 256),
    )
    torch_threads: int = option(
        1,
        "The threads inside each of torch's operations. More help only a large network on an idle CPU.",
        within=(1, 256),
    )
    width: int = option(64, "The width of a built-in network, unless init gives it.", within=(2, 2048))
    parallel_games: int = option(
        512, "The games that each process plays at once (num_envs).", within=(1, 65_536)
    )
    horizon: int = option(32, "The steps in each game between updates (num_steps).", within=(8, 4096))
    minibatches: int = option(32, "The number of gradient steps in a pass over a rollout.", within=(1, 4096))
    learning_rate: float = option(3e-3, "Adam's learning rate at the start of the run.", within=(0, 1000))
    final_learning_rate: float = option(
        1e-4,
        "The learning rate at the end, reached linearly. Unless given, it is never above learning_rate.",
        within=(0, 1000),
    )
    discount: float = option(
        0.99, "The discount factor γ, from a transition to its successor.", within=(0, 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give minutes or steps, not both")
        if self.parallel_games * self.horizon > MAX_ROLLOUT:
            raise ValueError(f"parallel_games × horizon can be at most {MAX_ROLLOUT:,}")
        if self.minibatches > (most := self._max_minibatches()):
            raise ValueError(f"minibatches can be at most {most} with these parallel_games and horizon")

    def _max_minibatches(self) -> int:
        return self.parallel_games * (self.horizon - self._MAX_PENDING)

    @classmethod
    def with_defaults(cls, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> Self:
        """Build the `given` settings over other `defaults`, and fit those that were not given to the rest.

        A small rollout gets fewer minibatches, and a schedule rises only if somebody gave it a higher end.
        """
        settings = cls.parse({**defaults, "minibatches": 1, **given})
        fitted = {
            "minibatches": min(defaults.get("minibatches", cls.minibatches), settings._max_minibatches())
        }
        for start in cls.names():
            end = f"final_{start}"
            is_meant_to_rise = end in defaults and start in defaults and defaults[end] > defaults[start]
            if isinstance(getattr(settings, end, None), float) and not is_meant_to_rise:
                fitted[end] = min(getattr(settings, start), getattr(settings, end))
        return cls.parse(settings.as_dict() | fitted | dict(given))

    def threads_among(self, ranks: int) -> int:
        """Return the threads of each of so many `ranks` that share this machine."""
        if self.threads:
            return self.threads
        if ranks > 1 and omp_threads() in (None, 1):  # `torchrun` sets that 1 itself
            return max(1, usable_cores() // ranks)
        return max(1, min(default_threads(), usable_cores() // ranks))

    def scheduled(self, name: str, progress: float) -> float:
        """Return the setting `name` at this `progress` of the run, on its way to its `final_` value."""
        first, final = getattr(self, name), getattr(self, f"final_{name}")
        return first + progress * (final - first)

    def progress(self, steps: int, seconds: float) -> float:
        """Return how far a run has got after `steps` and `seconds`, from 0 at its start to 1 at its end."""
        return min(
            1.0, steps / self.steps if self.steps else seconds / (60 * (self.minutes or DEFAULT_MINUTES))
        )


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPOSettings(RunSettings):
    """The settings of a run of PPO."""

    algorithm: ClassVar[str] = "ppo"
    _MAX_PENDING = 6  # one for each seat

    # The policy that plays is one update old. A short rollout keeps it close to the one that learns.
    horizon: int = with_default(RunSettings, "horizon", 8)
    minibatches: int = with_default(RunSettings, "minibatches", 8)
    epochs: int = option(1, "The number of passes over each rollout.", within=(1, 100))
    entropy: float = option(0.03, "The weight of the entropy bonus at the start (ent_coef).", within=(0, 10))
    final_entropy: float = option(
        0.005,
        "The entropy weight at the end, reached linearly. Unless given, it is never above entropy.",
        within=(0, 10),
    )
    gae_lambda: float = option(
        0.5,
        "The λ of advantage estimation. Lower trusts the value more, and higher the outcome.",
        within=(0, 1),
    )
    clip: float = option(
        0.2, "PPO's bound on the relative change in an action's probability.", within=(0, 10)
    )
    value_weight: float = option(2.0, "The weight of the value loss (vf_coef).", within=(0, 100_000))
    max_gradient_norm: float = option(
        1.0, "A larger gradient is scaled down to this norm.", within=(0, 1_000_000)
    )
    clock_drills: float = option(
        0.02,
        "The fraction of transitions that are shown a clock about to end the game in a draw.",
        within=(0, 1),
    )
    stalling_reward: float = option(
        -0.5, "The reward of such a transition if it lets the clock run out.", within=(-1, 1)
    )
    shaping: float = option(
        0.0, "The weight of a potential-based reward for progress toward a win.", within=(0, 100)
    )
    symmetries: bool = option(False, "Show each minibatch under a random one of the game's symmetries.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class TDSettings(RunSettings):
    """The settings of a run of TD(λ)."""

    algorithm: ClassVar[str] = "td"

    parallel_games: int = with_default(RunSettings, "parallel_games", 128)
    minibatches: int = with_default(RunSettings, "minibatches", 8)
    final_learning_rate: float = with_default(RunSettings, "final_learning_rate", 0.0)
    discount: float = with_default(RunSettings, "discount", 0.995)
    td_lambda: float = option(
        0.7, "The λ of the targets. Lower trusts the next value more, and higher the outcome.", within=(0, 1)
    )
    softmax_temperature: float = option(
        0.02, "Self-play samples from a softmax of the values divided by this.", within=(0.0001, 1000)
    )
    random_share: float = option(
        0.01, "The fraction of actions that are chosen uniformly instead (ε).", within=(0, 1)
    )
    clock_drills: float = option(
        0.004,
        "The fraction of steps before which the game's clock is run down, close to a draw.",
        within=(0, 1),
    )
