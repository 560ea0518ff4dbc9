"""The options of Symbolix."""

import dataclasses

from ludix_core.options import Options, option
from symbolix_env.sizes import SIZES, Size


@dataclasses.dataclass(frozen=True)
class SymbolixOptions(Options):
    """The options of a game of Symbolix."""

    players: int = option(2, "The number of seats.", within=(2, 6))
    level: str = option(
        "basic",
        "The normal level adds the special tiles, and the advanced one the action cards too.",
        among=("basic", "normal", "advanced"),
    )
    variant: str | None = option(
        None,
        "With grand_secret more is hidden, and with strategy nothing is.",
        among=("grand_secret", "strategy"),
    )
    special_tiles: bool | None = option(
        None, "Play with jokers and change tiles. By default they come above the basic level."
    )
    cards_per_player: int = option(
        1, "The action cards dealt to each seat at the advanced level.", within=(1, 2)
    )
    secret_colours: bool = option(False, "Let a seat see only its own colour card.")
    step_back: bool = option(False, "Allow a step that undoes the previous turn's step.")
    quiet_limit: int = option(
        100, "The game is drawn after this many turns with no reveal or capture.", within=(1, 10_000)
    )
    board: str = option(
        "full",
        "The small board has 19 cells and is won with 3 shapes or colours; the medium one, 37 and 4.",
        among=tuple(SIZES),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.secret_colours and self.variant == "strategy":
            raise ValueError("secret_colours cannot go with the strategy variant, in which nothing is hidden")
        if self.players > self.size.colours:
            raise ValueError(f"the {self.board} board seats up to {self.size.colours}, not {self.players}")
        if self.board != "full" and (self.level != "basic" or self.special_tiles):
            wanted = "special_tiles" if self.level == "basic" else f"the {self.level} level"
            raise ValueError(f"the {self.board} board has no special tiles or action cards, so not {wanted}")

    @property
    def size(self) -> Size:
        """What the board leaves in the game: its `radius`, `colours` and `shapes`, and the hand `to_win`."""
        return SIZES[self.board]

    @property
    def has_special_tiles(self) -> bool:
        """Whether the game has jokers and `change` tiles, once the default is resolved."""
        return self.level != "basic" if self.special_tiles is None else self.special_tiles

    @property
    def cards_dealt(self) -> int:
        """The number of action cards that each seat starts with."""
        return self.cards_per_player if self.level == "advanced" else 0
