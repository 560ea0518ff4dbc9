"""The options of HexRot."""

import dataclasses

from ludix_core.options import Options, option

HIGHEST_CARD, MOST_COPIES, LONGEST_ROW, MOST_PASSES = 4, 20, 3, 10


@dataclasses.dataclass(frozen=True)
class HexRotOptions(Options):
    max_card: int = option(2, "the cards are numbered from 1 to this", within=(2, HIGHEST_CARD))
    copies: int = option(10, "cards of each number; at least 2 × visible_cards + 1", within=(3, MOST_COPIES))
    visible_cards: int = option(1, "face-up cards for each seat", within=(1, LONGEST_ROW))
    separate_targets: bool = option(False, "each seat has a symbol of its own")
    shoe_passes: int = option(2, "the turn limit is this × max_card × copies", within=(1, MOST_PASSES))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.copies <= 2 * self.visible_cards:
            raise ValueError(
                f"copies must be at least {2 * self.visible_cards + 1} "
                f"with visible_cards={self.visible_cards}, not {self.copies}"
            )

    @property
    def turn_limit(self) -> int:
        return self.shoe_passes * self.max_card * self.copies
