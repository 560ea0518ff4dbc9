"""The HexRot network: it scores the places where the targets can land, not the sequences that get there."""

from collections.abc import Callable

import numpy as np
import torch

from hexrot_env.piece import PLACE_AFTER, PLACES
from hexrot_env.solving import exploitability as exact
from hexrot_env.solving.shoes import Shoes
from ludix.networks.base import ILLEGAL_LOGIT, BuiltInNetwork, perceptron
from ludix.networks.modules import to_device
from ludix.networks.registry import register_network
from ludix.networks.torch_state import torch_threads
from ludix_core import Game


@register_network
class HexRotNetwork(BuiltInNetwork):
    """A perceptron reads the cards and the clock, and gives each place of each target a logit and a value."""

    kind, game_name = "hexrot_places", "hexrot"
    converts_and_masks = True
    place_after: torch.Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(width)
        self.targets = game.layout.slices["targets"]
        self.scorer = perceptron([game.layout.size - 2 * PLACES, width, width, 4 * PLACES])
        self.register_buffer(
            "place_after", torch.tensor(PLACE_AFTER[:, : game.action_count]).long(), persistent=False
        )

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the masked logits and the values."""
        observations = to_device(observations, self.device, self.dtype)
        masks = to_device(masks, observations.device, torch.bool)
        places = observations[:, self.targets].reshape(-1, 2, PLACES).argmax(2)
        scores, place_values = (
            self.scorer(observations[:, self.targets.stop :]).float().view(-1, 2, 2, PLACES).unbind(1)
        )
        landings = self.place_after[places]
        logits = scores.gather(2, landings).sum(1).masked_fill(~masks, ILLEGAL_LOGIT)
        with torch.no_grad():
            chances = torch.zeros_like(scores).scatter_add_(
                2, landings, logits.softmax(1)[:, None].expand(-1, 2, -1)
            )
        return logits, (chances * place_values).sum((1, 2))

    def exact_exploitability(
        self,
        game: Game,
        observe: Callable[[np.ndarray], np.ndarray],
        temperature: float,
        report: Callable[[float], None],
    ) -> float:
        """Return its exact exploitability in `game`, far sooner than by being asked about every position.

        `observe` turns states into observations, and `report` is told the share done so far.
        """

        def scores_of(states: np.ndarray) -> np.ndarray:
            rest = torch.from_numpy(observe(states)[:, self.targets.stop :]).to(self.device, self.dtype)
            with torch.no_grad(), torch_threads():
                scores = self.scorer(rest).float().view(-1, 2, 2, PLACES)[:, 0].sum(1)  # the targets are one
            if not scores.isfinite().all():
                raise ValueError("the network gives NaN or infinity")
            return scores.cpu().numpy()

        shoes = Shoes(game.options)
        return exact.exploitability(shoes, exact.scoring_places(game, shoes, scores_of, temperature), report)
