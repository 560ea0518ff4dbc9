"""A plain convolutional network for Symbolix, short enough to copy."""

from typing import ClassVar

import torch
from torch import nn

from ludix.networks.base import ILLEGAL_LOGIT, BuiltInNetwork, perceptron
from ludix.networks.modules import to_device
from ludix.networks.registry import register_network
from ludix_core import Game
from symbolix_env.geometry import GRID, PLANE_NAMES, compact_planes, planes

OF_THE_BOARD = ("board", "empty", "face_down", "scientifix", "joker", "change", "selected")
OF_A_SEAT = ("owner", "new_shape", "new_colour", "wins")
ACTIONS_OF_A_CELL = 7  # its tile goes in one of six directions, or it is revealed or picked
FIRST_REST = PLANE_NAMES.index("rest_0")


@register_network
class ConvolutionalNetwork(BuiltInNetwork):
    """Convolutions over the planes by role, with a head for each cell.

    Its weights fit one number of seats. It looks only at the square round the board of its game, which on
    the small board is a third of the work.

    Args:
        game: The game that it plays.
        width: The channels of the first layer, which finds patterns. Later layers have a quarter as many.
    """

    kind, game_name = "cnn", "symbolix"
    converts_and_masks = True
    ppo_defaults: ClassVar = {
        "parallel_games": 128,
        "horizon": 16,
        # A tile step is worthless until it can tell a good one, so with less it would stop trying them.
        "entropy": 0.15,
        "final_entropy": 0.05,
        "gae_lambda": 0.3,
        "clock_drills": 0.0,  # the cells' logits do not read the clock
        "shaping": 0.25,
    }

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(width)
        seats, narrow = range(game.players), max(width // 4, 1)
        names = [*OF_THE_BOARD, *(f"{role}_{seat}" for role in OF_A_SEAT for seat in seats)]
        self.channels = [PLANE_NAMES.index(name) for name in names]
        counts = [f"{what}_count_{seat}" for what in ("shape", "colour") for seat in seats]
        self.counts = [PLANE_NAMES.index(name) for name in counts]
        self.margin = 4 - game.options.size.radius
        side = 9 - 2 * self.margin
        rows, columns = (GRID - self.margin).clip(0, side - 1).T  # no action of a cell beyond it is legal
        self.squares = (rows * side + columns).tolist()
        self.patterns = nn.Sequential(
            nn.Conv2d(len(names), width, 3, padding=1), nn.ReLU(inplace=True), nn.Conv2d(width, narrow, 1)
        )
        self.surroundings = nn.Conv2d(narrow, narrow, 3, padding=1)
        self.cell_head = nn.Conv2d(narrow, ACTIONS_OF_A_CELL, 3, padding=1)
        summary, rest = 2 * narrow + len(self.counts), 81 * (len(PLANE_NAMES) - FIRST_REST)
        other_actions = game.action_count - ACTIONS_OF_A_CELL * len(GRID)
        self.card_head = perceptron([summary + rest, width, other_actions])
        self.value_head = perceptron([summary, width, 1])

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the masked logits and the values, for flat `observations` or planes, and their `masks`."""
        image = self._image(observations)
        board = self._cropped(_select(image, self.channels)).contiguous(memory_format=torch.channels_last)
        board, counts, rest = (
            to_device(part, self.device, self.dtype)
            for part in (board, image[:, self.counts, 4, 4], image[:, FIRST_REST:])
        )
        hidden = self.patterns(board)
        hidden = hidden + self.surroundings(hidden).relu_()
        progress = counts / 6  # the same on every cell, and at most about 1
        summary = torch.cat(
            [hidden.mean((2, 3)), nn.functional.max_pool2d(hidden, 9 - 2 * self.margin).flatten(1), progress],
            1,
        )
        by_cell = _select(self.cell_head(hidden).flatten(2).mT, self.squares).mT.flatten(1)
        others = self.card_head(torch.cat([summary, rest.flatten(1)], 1))
        logits, values = torch.cat([by_cell, others], 1).float(), self.value_head(summary)[:, 0]
        return logits.where(to_device(masks, self.device, torch.bool), ILLEGAL_LOGIT), values

    def _image(self, observations: torch.Tensor) -> torch.Tensor:
        """Draw a batch's own bytes in compiled code, which is far quicker but cannot be traced."""
        if observations.dtype == torch.uint8 and observations.dim() == 2 and not _is_traced():
            return torch.from_numpy(compact_planes(observations.cpu().numpy()))
        return planes(observations.to(self.device, self.dtype))

    def _cropped(self, board: torch.Tensor) -> torch.Tensor:
        inside = slice(self.margin, 9 - self.margin)
        if self.margin and not _is_traced() and board[:, 0, self.margin - 1].any():
            raise ValueError("this cnn was built for a smaller board: save it, and load it for this one")
        return board[:, :, inside, inside]


def _is_traced() -> bool:
    return torch.jit.is_tracing() or torch.compiler.is_compiling()


def _select(tensor: torch.Tensor, indices: list[int]) -> torch.Tensor:
    """Return `tensor[:, indices]`, more quickly, since `index_select` copies whole rows."""
    return tensor.index_select(1, torch.tensor(indices, device=tensor.device))
