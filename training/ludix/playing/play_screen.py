"""The screen on which a person plays."""

from typing import Any

from ludix.agents.loading import ladder
from ludix.games import make_game
from ludix.playing.advice import Advisor
from ludix.playing.controls import Control, button, entry, menu, setup_form
from ludix.playing.overlays import Overlay
from ludix.playing.replay_screen import ReplayScreen
from ludix.playing.screens import MOVES_LOGGED, Frame, Screen
from ludix.playing.session import Session
from ludix.playing.story import Told, last_turn, marks_of
from ludix_core import Record
from ludix_core.checks import keyed, listed, whole_number
from ludix_core.game import Viewer

_MOST_NESTED_PICKS = 8


class PlayScreen(Screen):
    """The games of a `Session`, in the person's view. They may have been played on from a `replay`."""

    overlay: Overlay

    def __init__(
        self, session: Session, advisor: Advisor, moves_seen: int = 0, replay: Screen | None = None
    ) -> None:
        self.session, self._replay, source = session, replay, session.opponent_source
        self._review: Screen | None = None  # the last that the person played on from
        self._first_opponent = {} if source is None else {session.opponent.name: source}
        self._after(session.story[moves_seen:])
        self.overlay = Overlay(advisor, self.clicks.needs_commit)

    @property
    def advisor(self) -> Advisor:
        """The advisor, under the options of the game being played."""
        return self.overlay.advisor

    @property
    def scene(self) -> int:
        return self.session.scene

    def _after(self, moves: list[Told]) -> None:
        session = self.session
        self.clicks = session.game.clicks(session.env.view(), session.env.legal_moves())
        self._hinted, first = "", len(session.story) - len(moves)
        self._lead_up = [
            session.game.marked_svg(told.view, marks_of(last_turn(session.story[:count])), session.seat)
            for count, told in enumerate(moves[:-1], first + 1)
        ]

    def _after_any_change(self, moves: list[Told]) -> None:
        if self.session.game != self.advisor.game:
            self.overlay.follow(Advisor(self.session.game, self.advisor.source))
        self._after(moves)

    def do_pick(self, picks: Any) -> None:
        """Take a click on a pick, or on a list of nested ones, of which the innermost useful one counts."""
        nested = [picks] if isinstance(picks, str) else listed("a click", picks, _MOST_NESTED_PICKS)
        useful = [*self.clicks.clickable(), *self.clicks.picked]
        self.clicks.pick(next((pick for pick in nested if pick in useful), ""))
        if not self.clicks.needs_commit:
            self.do_commit(None)

    def do_commit(self, _: Any) -> None:
        """Play the move that the picks spell, if they spell one."""
        if move := self.clicks.move():
            self.do_move(move)

    def do_move(self, move: Any) -> None:
        """Play a `move` by its notation."""
        self.clicks.picked = ()
        self._after(self.session.play(move))

    def do_back(self, _: Any) -> None:
        """Let go of the last pick."""
        self.clicks.picked = self.clicks.picked[:-1]

    def do_undo(self, _: Any) -> Screen:
        """Take back the last action, or bring back the last game or the replay."""
        if self._replay and not self.session.can_undo:
            return self.do_leave(None)
        self.session.undo()
        self._after_any_change([])
        return self

    def do_leave(self, _: Any) -> Screen:
        """Go back to the replay, from which this game can be taken up again."""
        if self._replay is None:
            raise ValueError("there is no replay to go back to")
        return self._replay

    def do_hint(self, _: Any) -> None:
        """Point out the advisor's move."""
        self.clicks.picked, self._hinted = (), self.advisor.hint(self.session.env)
        self.notice = f"{self.advisor.agent.name} would play {self._hinted}."

    def do_new(self, setup: Any) -> None:
        """Deal again, under the values of the `setup` form if there are any."""
        game, seat, was_under_way = self.session.game, self.session.seat, not self.session.is_over
        if setup is not None:
            options = keyed("the options", setup, ["your seat"], game.options.names())
            seat = options.pop("your seat")
            game = make_game(game, **options)
        self._after_any_change(self.session.new_game(game=game, seat=seat))
        self.notice = "Undo brings the last game back." * was_under_way

    def do_again(self, _: Any) -> None:
        """Start again from the position that the first game began in."""
        self._after_any_change(self.session.start_again())
        self.notice = "Undo brings the last game back."

    def do_opponent(self, number: Any) -> None:
        """Seat the opponent with this `number` in the menu. A browser can name no other agent."""
        sources = list(self._opponents().values())
        self.session.choose_opponent(sources[whole_number("the opponent", number, 0, len(sources) - 1)])

    def do_save(self, _: Any) -> None:
        """Save the game."""
        self.notice = f"{self.session.save()}."

    def do_review(self, _: Any) -> Screen:
        """Review the game so far, in the person's view alone."""

        def play_on(record: Record, step: int, seat: int) -> Screen:
            self._review = screen
            return self.play_on(record, step, seat)

        screen = ReplayScreen(self.session.record(), self.session.seat, self.advisor, play_on, home=self)
        screen.do_go(len(self.session.story))
        screen.do_review(None)
        return screen

    def do_return(self, _: Any) -> Screen:
        """Go back to the review that was played on from. This game stays as it is."""
        if self._review is None:
            raise ValueError("there is no review to go back to")
        return self._review

    def play_on(self, record: Record, step: int, seat: int) -> Screen:
        """Take `seat` in `record` after `step` of its moves, and return this screen."""
        self._after_any_change(self.session.play_on(record, step, seat))
        self.notice = "Undo brings the last game back."
        return self

    def _opponents(self) -> dict[str, Any]:
        """Map the name of each opponent on offer to its source."""
        return {name: name for name in ladder(self.session.game)} | self._first_opponent

    def frame(self) -> Frame:
        session, game, clicks = self.session, self.session.game, self.clicks
        offers, story = clicks.offers(), session.story
        own = max((index for index, told in enumerate(story) if told.seat == session.seat), default=0)
        frame = self.overlay.parts(session.env, clicks) | {
            "svg": game.marked_svg(clicks.shown(), marks_of(story[own:]), session.seat),
            "lead_up": self._lead_up,
            "clickable": clicks.clickable(),
            "picked": clicks.held(),
            "hinted": [pick for pick in offers if self._hinted in offers[pick]],
            "prompt": f"You are seat {session.seat}. {self._prompt()}",
            "buttons": self._buttons(),
            "menus": self._menus(),
            "log": [told.line() for told in story[-MOVES_LOGGED:]],
            "events": [told.event.words for told in story[-MOVES_LOGGED:]],
            "legend": game.legend(clicks.view),
            "rules": game.rules_in_brief(),
            "setup": setup_form(game, session.seat),
            "reminder": session.reminder,
            "alert": session.unsaved,
            "notes": [session.opponent.caveat, self.advisor.caveat],
        }
        self._lead_up = []
        return frame

    def _prompt(self) -> str:
        env = self.session.env
        if not self.session.is_over:
            return self.clicks.prompt() + self.overlay.on_tried_move(env, self.clicks.move())
        reward = env.rewards[env.possible_agents[self.session.seat]]
        verdict = " You win!" if reward > 0 else " You lose." if reward < 0 else ""
        return f"The game is over. {env.game.ending(env.view())}{verdict}"

    def _buttons(self) -> list[Control]:
        session, clicks = self.session, self.clicks
        buttons = [button("move", "Pass", value="pass", at="prompt")] * ("pass" in clicks.spellings.values())
        if clicks.needs_commit:
            buttons.append(button("commit", "Commit", bool(clicks.move()), at="prompt"))
            buttons.append(button("back", "Back", bool(clicks.picked), at="prompt"))
        return [
            *buttons,
            button("undo", "Undo", session.can_undo or bool(self._replay)),
            button("hint", "Hint", not session.is_over),
            button("new", "New game"),
            *[button("again", "Start again")] * session.can_start_again,
            button("save", "Save"),
            button("review", "Review", bool(session.story)),
            *[button("return", "Back to the review")] * bool(self._review),
            *[button("leave", "Back to the replay")] * bool(self._replay),
        ]

    def _menus(self) -> list[Control]:
        opponents = list(self._opponents())
        if (name := self.session.opponent.name) not in opponents:
            opponents.append(name)
        return [
            self.overlay.menu(),
            entry("move", "Play", list(self.session.env.legal_moves())),
            menu("opponent", "Against", dict(enumerate(opponents)), opponents.index(name)),
        ]


def replay_screen(record: Record, viewer: Viewer, advisor: Advisor) -> ReplayScreen:
    """Make the screen for a record, from which a person can play on against the advisor."""

    def play_on(record: Record, step: int, seat: int) -> Screen:
        if isinstance(replay.game, PlayScreen):  # so that Undo still has the game that was played before
            return replay.game.play_on(record, step, seat)
        session = Session(record.game, advisor.source, seat, start=(record, step))
        replay.game = PlayScreen(session, advisor, step, replay)
        replay.game.notice = "Undo brings the replay back."
        return replay.game

    return (replay := ReplayScreen(record, viewer, advisor, play_on))
