"""The options of Symbolix."""

import dataclasses

from ludix_core.options import Options, option


@dataclasses.dataclass(frozen=True)
class SymbolixOptions(Options):
    players: int = option(2, "how many seats", within=(2, 6))
    level: str = option(
        "basic",
        "normal adds the special tiles, advanced the action cards too",
        among=("basic", "normal", "advanced"),
    )
    variant: str | None = option(
        None, "grand_secret hides more, strategy hides nothing", among=("grand_secret", "strategy")
    )
    special_tiles: bool | None = option(None, "jokers and change tiles; by default, above the basic level")
    cards_per_player: int = option(1, "action cards dealt to each seat at the advanced level", within=(1, 2))
    secret_colours: bool = option(False, "a seat sees only its own colour card")
    step_back: bool = option(False, "allow undoing the previous turn's step")
    quiet_limit: int = option(100, "turns with no reveal or capture that draw the game", within=(1, 10_000))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.secret_colours and self.variant == "strategy":
            raise ValueError("secret_colours cannot go with the strategy variant, in which nothing is hidden")

    @property
    def has_special_tiles(self) -> bool:
        return self.level != "basic" if self.special_tiles is None else self.special_tiles

    @property
    def cards_dealt(self) -> int:
        return self.cards_per_player if self.level == "advanced" else 0
