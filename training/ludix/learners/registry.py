"""The learner of each algorithm that `settings.ALGORITHMS` names."""

from ludix.learners.base import Learner
from ludix.learners.ppo import PPO
from ludix.learners.td import TD

LEARNERS: dict[str, type[Learner]] = {"ppo": PPO, "td": TD}
