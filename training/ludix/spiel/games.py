"""OpenSpiel's game, and the names and parameters under which it is registered."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import pyspiel

from ludix.games import GAMES, make_game
from ludix.spiel.imagining import start_at
from ludix.spiel.nodes import Node
from ludix.spiel.states import Observer, SecretsObserver, SpielState
from ludix.tasks import TASKS
from ludix_core import Game
from ludix_core.checks import known_name, whole_number
from ludix_core.files import parse_json
from ludix_core.options import value_type

_PREFIX = "ludix_"
# A parameter has one type, and none is None. So an option that may be None is given in words.
_WORDS = {"default": None, "yes": True, "no": False}


class SpielGame(pyspiel.Game):
    """A Ludix game in OpenSpiel's terms. `pyspiel.load_game` and `load_game` make one.

    Args:
        name: The name under which it is registered.
        parameters: Its options, as OpenSpiel writes them.

    Attributes:
        game: The Ludix game and its options.
        first_player: The player who has Ludix's seat 0, and so moves first. The others follow in order.
    """

    def __init__(self, name: str, parameters: Mapping[str, Any]) -> None:
        plain = make_game(name.removeprefix(_PREFIX))
        options = _options(plain, parameters)
        first_player = options.pop("first_player", 0)
        self.game = game = make_game(name.removeprefix(_PREFIX), **options)
        self.first_player = whole_number("first_player", first_player, 0, game.players - 1)
        chance = game.explicit_chance
        info = pyspiel.GameInfo(
            num_distinct_actions=game.action_count,
            max_chance_outcomes=chance.outcome_count,
            num_players=game.players,
            min_utility=-1 / (game.players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=chance.most_actions,
        )
        super().__init__(_game_type(name, plain, chance.has_secrets), info, _parameters(game, first_player))
        self._root = Node.before_the_deal(game)

    def new_initial_state(self, position: Mapping[str, Any] | str | None = None) -> SpielState:
        """Return the state before the deal, or at a Ludix `position`, which may be written in JSON.

        What no seat has seen in the position is forgotten, and left to chance.
        """
        if position is None:
            return SpielState(self, self._root)
        states = self.game.restore(parse_json(position) if isinstance(position, str) else position)
        return SpielState.reaching(self, start_at(self.game, states))

    def deserialize_state(self, text: str) -> SpielState:
        """Read the `text` that `SpielState.serialize` wrote, checking each step."""
        return SpielState.reaching(self, Node.from_json(self.game, parse_json(text)))

    def max_chance_nodes_in_history(self) -> int:
        """Return a bound on the draws in a game."""
        return self.game.explicit_chance.most_draws

    def make_py_observer(
        self, kind: Any = None, parameters: Mapping[str, Any] | None = None
    ) -> Observer | SecretsObserver | None:
        """Make an observer of OpenSpiel's `kind`, with no `parameters`, or None if there is none."""
        if isinstance(kind, Mapping):  # OpenSpiel leaves the kind out when it wants the default
            kind, parameters = None, kind
        kind = kind or pyspiel.IIGObservationType(perfect_recall=False)
        if parameters:
            raise ValueError("an observer takes no parameters")
        of_a_seat = kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if kind.public_info and kind.private_info != pyspiel.PrivateInfoType.ALL_PLAYERS:
            return Observer(self.game, not of_a_seat, kind.perfect_recall)
        return SecretsObserver() if of_a_seat and not kind.perfect_recall else None

    def __reduce__(self) -> tuple[Any, ...]:
        return SpielGame, (self.get_type().short_name, self.get_parameters())


def load_game(game: Any, *, first_player: int = 0, **options: Any) -> SpielGame:
    """Return OpenSpiel's form of a Ludix game.

    Args:
        game: A game's or a task's name, or whatever has a game.
        first_player: The player who moves first.
        **options: The game's options, as Ludix writes them.
    """
    whole = make_game(game, **options)
    return SpielGame(_PREFIX + whole.name, _parameters(whole, first_player))


def register_games() -> None:
    """Register with OpenSpiel each game that Ludix knows and that has explicit chance, and each task."""
    games = [_PREFIX + name for name, game_type in GAMES.items() if game_type.chance_type]
    for name in (*games, *TASKS):
        game = make_game(name.removeprefix(_PREFIX))
        game_type = _game_type(name, game, game.explicit_chance.has_secrets)
        pyspiel.register_game(game_type, _class_for(name))


def _class_for(name: str) -> type[SpielGame]:
    """OpenSpiel lets go of its factories after Python has stopped. That crashes, unless they are classes."""

    class Registered(SpielGame):
        def __init__(self, parameters: Mapping[str, Any]) -> None:
            super().__init__(name, parameters)

    return Registered


def _game_type(name: str, plain: Game, has_secrets: bool) -> pyspiel.GameType:
    kinds, seats = pyspiel.GameType, plain.options.__dataclass_fields__.get("players")
    fewest, most = seats.metadata["within"] if seats and name not in TASKS else (plain.players, plain.players)
    information = (
        kinds.Information.IMPERFECT_INFORMATION if has_secrets else kinds.Information.PERFECT_INFORMATION
    )
    return pyspiel.GameType(
        short_name=name,
        long_name=f"Ludix {type(plain).__name__}",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=information,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=most,
        min_num_players=fewest,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(plain),
    )


def _worded(game: Game) -> dict[str, Mapping[str, Any]]:
    """Map each option that may be None to its values, by their words."""
    return {
        field.name: {"default": None} | {word: word for word in field.metadata["among"]}
        if value_type(field) is str
        else _WORDS
        for field in dataclasses.fields(game.options)
        if value_type(field) is not field.type
    }


def _parameters(game: Game, first_player: int = 0) -> dict[str, Any]:
    options = game.options.as_dict() | {"first_player": first_player}
    for name, values in _worded(game).items():
        options[name] = next(word for word, value in values.items() if value == options[name])
    return options


def _options(game: Game, parameters: Mapping[str, Any]) -> dict[str, Any]:
    return dict(parameters) | {
        name: values[known_name(name, parameters[name], values)] for name, values in _worded(game).items()
    }
