"""The options of HexRot."""

import dataclasses

from ludix_core.options import Options, option

HIGHEST_CARD, MOST_COPIES, LONGEST_ROW, MOST_PASSES = 4, 20, 3, 10


@dataclasses.dataclass(frozen=True)
class HexRotOptions(Options):
    """The options of a game of HexRot."""

    max_card: int = option(2, "The cards are numbered from 1 to this.", within=(2, HIGHEST_CARD))
    copies: int = option(
        10, "The copies of each card, which must be more than twice visible_cards.", within=(3, MOST_COPIES)
    )
    visible_cards: int = option(1, "The number of face-up cards that each seat has.", within=(1, LONGEST_ROW))
    separate_targets: bool = option(False, "Give each seat a target symbol of its own.")
    shoe_passes: int = option(
        2, "The game is drawn after this × max_card × copies turns.", within=(1, MOST_PASSES)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.copies <= 2 * self.visible_cards:
            raise ValueError(
                f"copies must be at least {2 * self.visible_cards + 1} "
                f"with visible_cards={self.visible_cards}, not {self.copies}"
            )

    @property
    def turn_limit(self) -> int:
        """The number of turns after which the game is drawn."""
        return self.shoe_passes * self.max_card * self.copies
