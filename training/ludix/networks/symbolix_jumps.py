"""A strong Symbolix network in ordinary torch. Copy this file, change it, and train the copy:

    ludix train symbolix --network my_copy:JumpNetwork

A victim is a tile that is jumped over. `VICTIMS` sorts them by what they are worth to a seat.
Shapes are written with B positions, M actions to score, P players and a width W.
"""

from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ludix.networks import BuiltInNetwork
from ludix_core import Game
from symbolix_env.geometry import GRID, JUMP_PLANE_NAMES, NEIGHBOURS, jump_planes

CELLS, HAND_TILES = 61, 56
OFF_BOARD = CELLS  # one more cell, where every plane holds 0
# Action numbers: tile steps and jumps come first, then cells, then all others, with the hands' tiles.
FIRST_CELL, FIRST_OTHER, FIRST_TILE, ACTIONS = 366, 427, 448, 511
STEP, JUMP, CELL, HAND_TILE, OTHER = range(5)  # kinds of action; from OTHER on, each action has its own
SWAP_SECOND = 7  # the phase in which `selected` marks the first tile of a swap
VICTIMS = ("face_down", "new", "nearer", "wins")
REST = [name for name in JUMP_PLANE_NAMES if name.startswith("rest")]
LOGIT_SCALE, ADVANTAGE_SCALE = 2.5, 0.2  # one head gives both, and their sizes differ


class Cell(NamedTuple):
    """The jump planes at one cell of each action's line."""

    empty: Tensor  # [1, M]
    jumper: Tensor  # [P, M]
    over: Tensor  # [P, M]
    victim: Tensor  # [VICTIMS, P, M]
    start: Tensor  # [VICTIMS, P, M], the planes `from`
    end: Tensor  # [VICTIMS, P, M], the planes `to`


def change_in_open_jumps(origin: Cell, ahead: Cell, beyond: Cell, behind: Cell) -> Tensor:
    """Count the jumps that a tile step opens, less those that it closes: [VICTIMS, P, M].

    It is exact for a step from `origin` to `ahead`, and 0 for any other action.
    """
    as_landing = origin.end - ahead.end
    as_jumper = origin.jumper * (ahead.start - origin.start)
    # The planes show the board before the step, so they miscount the lines through both of its cells.
    along_the_step = behind.jumper + beyond.jumper - origin.jumper * (behind.empty + beyond.empty)
    as_victim = origin.victim * (ahead.over - origin.over + along_the_step)
    return ahead.empty * (as_landing + as_jumper + as_victim)


class JumpNetwork(BuiltInNetwork):
    """It scores an action from the four cells on its line, the jumps that it leaves open, and the position.

    Args:
        game: The game that it plays. The weights fit one number of seats.
        width: The width of the layer for a position. Those for cells and actions are half as wide.
    """

    lines: Tensor  # these, and the other buffers, come from `lookup_tables`
    kinds: Tensor
    tile_of_action: Tensor

    kind, game_name = "symbolix_jumps", "symbolix"
    ppo_defaults: ClassVar = {
        "parallel_games": 256,
        "final_learning_rate": 0.0,
        "discount": 0.998,
        "entropy": 0.07,
        "final_entropy": 0.015,
        "gae_lambda": 0.7,
        "shaping": 0.25,
        # The values shape the shared layers. Under Adam, the policy's own head still learns at the full rate.
        "value_weight": 500.0,
        "max_gradient_norm": 250.0,
    }

    def __init__(self, game: Game, width: int = 64) -> None:
        super().__init__(width)
        self.players, self.has_cards = game.players, game.options.level == "advanced"
        players, narrow = game.players, width // 2

        def of_seats(*roles: str) -> list[str]:
            return [f"{role}_{seat}" for role in roles for seat in range(players)]

        victims = ["face_down"] * players + of_seats(*VICTIMS[1:])
        jumps = of_seats(*(f"{end}_{victim}" for end in ("from", "to") for victim in VICTIMS))
        self.line_planes = ["empty", *of_seats("jumper", "over"), *victims, *jumps]  # in the order of `Cell`
        self.cell_planes = [*self.line_planes, *of_seats("jumpers_near"), "exits", "board"]
        self.cell_planes += ["scientifix", "joker", "change", "step_from", "step_to", "selected"]
        self.position_planes = of_seats("shape_count", "colour_count", "jumper_chance", "nearer_chance")
        self.position_planes += ["clock"]
        for name, table in (tables := lookup_tables(game, len(self.cell_planes))).items():
            self.register_buffer(name, torch.tensor(table), persistent=False)

        self.cell = nn.Linear(len(self.cell_planes), narrow)
        self.around = nn.Linear(narrow, narrow, bias=False)
        progress = 13 * players + 3
        self.position = nn.Linear(narrow + len(VICTIMS) * players + progress + len(tables["facts"]), width)
        self.position_to_action = nn.Linear(width, narrow)
        self.line = nn.Linear(4 * narrow, narrow, bias=False)
        self.counts = nn.Linear(4 * len(self.line_planes), narrow, bias=False)
        self.left_open = nn.Linear(2 * len(VICTIMS) * players, narrow, bias=False)
        self.kind_bias = nn.Parameter(0.1 * torch.randn(tables["kinds"].max() + 1, narrow))
        self.picked_so_far = nn.Linear(len(self.cell_planes) + 3 * players, width, bias=False)
        self.hand_tile = nn.Linear(3 * players, narrow, bias=False)
        output, self.value = nn.Linear(narrow, 1 + players), nn.Linear(width, players)
        for layer in (output, self.value):
            layer.weight.data *= 0.05  # so that the policy starts nearly uniform, and the values flat
        self.head = nn.Sequential(
            nn.ReLU(inplace=True), nn.Linear(narrow, narrow), nn.ReLU(inplace=True), output
        )

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Return the masked logits [B, 511], and the mover's value [B], which is Σ π(a) Q(a)."""
        observations, masks = observations.to(self.device, self.dtype), masks.to(self.device, torch.bool)
        legal = masks.nonzero(as_tuple=True)
        logits, values = self.score_actions(observations, masks, *legal)
        logits = logits.float()  # half precision cannot hold -1e9
        logits = logits.new_full(masks.shape, -1e9).index_put(legal, logits)
        values = values.new_zeros(masks.shape).index_put(legal, values[:, 0])
        return logits, (logits.detach().softmax(1) * values).sum(1)

    def score_actions(
        self, observations: Tensor, masks: Tensor, games: Tensor, actions: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the logit [M] of each of `actions`, and every seat's value [M, P] after it."""
        planes = jump_planes(observations, self.cell_planes + self.position_planes + REST).flatten(2)
        board, numbers, rest = planes.split([len(self.cell_planes), len(self.position_planes), len(REST)], 1)
        cells = planes.flatten(1).index_select(1, self.cell_by_cell).unflatten(1, (CELLS + 1, -1))
        rest = rest.flatten(1)

        # Each cell gets a vector, from its own planes and from the cells one and two steps away.
        hidden = self.cell(cells).relu_()  # [B, 62, W / 2]
        near, far = hidden.tensor_split(2, 2)
        hidden = self.around(torch.cat([self.one_away @ near, self.two_away @ far], 2)).add_(hidden).relu_()

        # The position gets a vector. A jump is open if it ends on an empty cell.
        empty, selected = board[:, :1], board[:, -1:]
        ends = board[:, : len(self.line_planes)][:, -len(VICTIMS) * self.players :]  # the planes `to`
        open_jumps = (empty * ends).sum(2)  # [B, VICTIMS * P]
        facts = rest.index_select(1, self.facts)
        position = torch.cat([hidden.sum(1) / 16, open_jumps, *self.progress(numbers.amax(2)), facts], 1)
        position = self.position(position)
        if self.has_cards:  # in other games this would add only zeros
            tiles = self.describe_hand_tiles(rest)
            picked_cell = (selected * board).sum(2) * facts[:, SWAP_SECOND, None]
            picked_tile = (rest[:, self.picked, None] * tiles[:, :-1]).sum(1)
            position = position + self.picked_so_far(torch.cat([picked_cell, picked_tile], 1))
        position = position.relu()  # [B, W]

        # Each action gets a vector, from the four cells on its line.
        rows = (self.lines.index_select(0, actions) + (CELLS + 1) * games[:, None]).flatten()  # [M * 4]
        counts = gather(cells[:, :, : len(self.line_planes)], rows)
        origin, ahead, beyond, behind = map(self.as_cell, counts.T.contiguous().chunk(4))
        change = change_in_open_jumps(origin, ahead, beyond, behind).flatten(0, 1)
        left_open = open_jumps.T.index_select(1, games) + change  # [VICTIMS * P, M]
        is_jump = (actions < FIRST_CELL) & (ahead.empty[0] == 0)
        action = self.position_to_action(position).index_select(0, games)  # [M, W / 2]
        action += self.kind_bias.index_select(0, torch.where(is_jump, JUMP, self.kinds[actions]))
        action += self.line(gather(hidden, rows))
        action += self.counts(counts)
        action += self.left_open(torch.cat([left_open.clamp(max=1), left_open.clamp(max=3)]).T)
        if self.has_cards:
            action += self.hand_tile(tiles[games, self.tile_of_action[actions]])

        logits, advantages = self.head(action).split([1, self.players], 1)
        values = self.value(position).index_select(0, games) + ADVANTAGE_SCALE * advantages  # Q = V + A
        return LOGIT_SCALE * logits[:, 0], values - values.mean(1, keepdim=True)  # the rewards add up to 0

    def progress(self, numbers: Tensor) -> list[Tensor]:
        """Turn the `numbers` of `position_planes` into inputs of about 0 to 1: [B, 13 P + 3] in all."""
        shapes, colours, jumper_chance, nearer_chance, clock = numbers.split(self.players, 1)
        # A hand wins by its shapes or by its colours, so what matters is the higher count and the lower.
        counts = torch.cat([torch.maximum(shapes, colours), torch.minimum(shapes, colours)], 1)
        reached = (counts[:, :, None] >= torch.arange(1, 6, device=numbers.device)).flatten(1)  # [B, 10 P]
        last_turns = clock >= torch.arange(6, 9, device=numbers.device)  # [B, 3], the last before a draw
        return [reached, last_turns, (shapes - colours).sign(), jumper_chance / 4, nearer_chance / 12]

    def describe_hand_tiles(self, rest: Tensor) -> Tensor:
        """Count what each hand holds of each tile, its shape and its colour: [B, 57, 3 P]. 56 is no tile."""
        hands = rest[:, : self.players * HAND_TILES].unflatten(1, (self.players, HAND_TILES))
        return torch.einsum("bph,thk->btpk", hands, self.alike).flatten(2).clamp(max=2)

    def as_cell(self, counts: Tensor) -> Cell:
        """Name the rows of `counts` [line_planes, M]."""
        empty, jumper, over, by_victim = counts.tensor_split([1, 1 + self.players, 1 + 2 * self.players])
        return Cell(empty, jumper, over, *by_victim.unflatten(0, (3, len(VICTIMS), self.players)).unbind())


def gather(by_cell: Tensor, rows: Tensor) -> Tensor:
    """Put the four `rows` of each action's line side by side: from [B, 62, C] to [M, 4 C]."""
    return by_cell.flatten(0, 1).index_select(0, rows).view(-1, 4 * by_cell.shape[2])


def lookup_tables(game: Game, cell_planes: int) -> dict[str, np.ndarray]:
    """Return what the network looks up about cells, actions, tiles and the planes `REST`."""
    squares = np.append(GRID @ (9, 1), 0)  # of each cell in a plane
    one_step = np.full((CELLS + 1, 6), OFF_BOARD)  # [cell, direction]
    one_step[:CELLS] = np.where(NEIGHBOURS >= 0, NEIGHBOURS, OFF_BOARD)
    two_steps = one_step[one_step, range(6)]
    one_away, two_away = (np.eye(CELLS + 1, dtype=np.float32)[each].sum(1) for each in (one_step, two_steps))
    one_away[:, OFF_BOARD] = two_away[:, OFF_BOARD] = 0

    # An action's line is its cell, the next, the one beyond, and the one behind.
    way, cell = np.divmod(np.arange(FIRST_CELL), CELLS)
    lines = np.full((ACTIONS, 4), OFF_BOARD)
    ahead, beyond, behind = one_step[cell, way], two_steps[cell, way], one_step[cell, (way + 3) % 6]
    lines[:FIRST_CELL] = np.stack([cell, ahead, beyond, behind], 1)
    lines[FIRST_CELL:FIRST_OTHER, 0] = range(CELLS)

    # A jump has the number of a tile step, so only the board can tell them apart.
    kinds = np.concatenate([[STEP] * FIRST_CELL, [CELL] * CELLS, OTHER + np.arange(ACTIONS - FIRST_OTHER)])
    tile = np.arange(HAND_TILES)
    kinds[FIRST_TILE + tile] = HAND_TILE
    tile_of_action = np.full(ACTIONS, HAND_TILES)
    tile_of_action[FIRST_TILE + tile] = tile

    # alike[tile, other] tells whether they are the same tile, have the same shape, and the same colour.
    colour = tile // 9
    shape = np.where(colour < 6, tile % 9, 9)  # the jokers get a colour and a shape of their own
    alike = np.zeros((HAND_TILES + 1, HAND_TILES, 3), np.float32)
    alike[:-1] = np.stack([each[:, None] == each for each in (tile, shape, colour)], 2)

    # Where the phase, the mover's cards, and each seat's counts and bans are in the planes `REST`.
    in_rest = game.layout.split(np.arange(game.layout.size) - game.layout.slices["hands"].start)
    of_seats = (in_rest[part][..., : game.players] for part in ("card_counts", "secret_counts", "bans"))
    facts = np.concatenate([in_rest["phase"], in_rest["cards"][0], *of_seats], None)
    return {
        "cell_by_cell": (squares[:, None] + 81 * np.arange(cell_planes)).ravel(),
        "one_away": one_away / 3,
        "two_away": two_away / 3,
        "lines": lines,
        "kinds": kinds,
        "tile_of_action": tile_of_action,
        "alike": alike,
        "facts": facts,
        "picked": in_rest["picked"],
    }
