"""A small position for each sentence of the rules. Seat 0 is red, and seat 1 blue."""

from collections import Counter

import pytest

import symbolix_env
from helpers import is_over, play

COLOURS = ["red", "blue", "green", "yellow", "orange", "purple"]
FIVE_SHAPES = ["green-circle", "green-square", "green-triangle", "green-diamond", "green-heart"]
FIVE_COLOURS = ["red-moon", "orange-moon", "yellow-moon", "green-moon", "purple-moon"]


def table(board, hands=(), cards=(), seed=0, extra=None, **options):
    if cards:
        options = {"level": "advanced", "cards_per_player": 2} | options
    env = symbolix_env.env(**{"special_tiles": True} | options)
    players = len(env.possible_agents)
    position = {
        "game": "symbolix",
        "board": board,
        "colours": COLOURS[:players],
        "hands": [*hands, *[[]] * (players - len(hands))],
        "cards": [*cards, *[[]] * (players - len(cards))],
        "to_move": 0,
    }
    env.reset(seed=seed, options={"position": position | (extra or {})})
    return env


def moves(env, containing=""):
    return {move for move in env.legal_moves() if containing in move}


def jumps(env):
    return {move for move in env.legal_moves() if move[2] == "x"}


def dealt(seed=0, **options):
    env = symbolix_env.env(**options)
    env.reset(seed=seed)
    return env.position()


class TestSetUp:
    def test_sixty_tiles_lie_face_down_around_an_empty_centre(self):
        position = dealt()
        lengths = Counter(cell[0] for cell in [*position["board"], "e5"])
        assert list(lengths.values()) == [5, 6, 7, 8, 9, 8, 7, 6, 5] and "e5" not in position["board"]
        assert all(tile.startswith("?") for tile in position["board"].values())
        assert len(set(position["board"].values())) == 60
        assert position["to_move"] == 0

    @pytest.mark.parametrize(
        ("options", "special"),
        [
            ({}, False),
            ({"level": "normal"}, True),
            ({"level": "advanced"}, True),
            ({"special_tiles": True}, True),
            ({"level": "advanced", "special_tiles": False}, False),
        ],
    )
    def test_special_tiles_replace_the_drops(self, options, special):
        kinds = Counter(tile[1:].split("-")[-1] for tile in dealt(**options)["board"].values())
        found = [kinds[kind] for kind in ("drop", "zorg", "zorga", "change", "scientifix", "star")]
        assert found == ([0, 1, 1, 4, 6, 6] if special else [6, 0, 0, 0, 6, 6])

    def test_only_the_advanced_level_deals_cards_from_two_of_each(self):
        assert dealt(level="normal", cards_per_player=2)["cards"] == [[], []]
        assert list(map(len, dealt(level="advanced")["cards"])) == [1, 1]
        everything = dealt(level="advanced", players=6, cards_per_player=2)
        assert list(Counter(card for cards in everything["cards"] for card in cards).values()) == [2] * 6
        assert sorted(everything["colours"]) == sorted(COLOURS)

    def test_the_deal_is_uniform(self):
        from scipy.stats import chisquare

        batch = symbolix_env.batch(3000, seed=0, level="advanced")
        positions = [batch.position(game) for game in range(len(batch))]
        for cell in ("a1", "e4", "i5"):
            found = Counter(position["board"][cell] for position in positions)
            assert (
                chisquare(
                    list(found.values()), [50 * (4 if tile == "?change" else 1) for tile in found]
                ).pvalue
                > 1e-3
            )
        for part, kinds in ((lambda p: tuple(p["colours"]), 30), (lambda p: p["cards"][1][0], 6)):
            found = Counter(map(part, positions))
            assert len(found) == kinds and chisquare(list(found.values())).pvalue > 1e-3


class TestTurn:
    def test_turns_go_up_the_seats_and_round(self):
        env = table({"e5": "green-star"}, players=3)
        assert [play(env, move)["to_move"] for move in ("e5-e6", "e6-e7", "e7-e8")] == [1, 2, 0]

    def test_a_revealed_tile_must_be_used_at_once(self):
        env = table({"a1": "?green-star", "e5": "red-star", "i1": "?blue-star"})
        assert play(env, "reveal a1")["board"]["a1"] == "green-star"
        assert env.agent_selection == "player_0" and moves(env) == {"a1-a2", "a1-b1", "a1-b2"}

    def test_a_revealed_tile_of_ones_own_can_jump(self):
        env = table({"a1": "?red-star", "a2": "?blue-star"})
        play(env, "reveal a1")
        assert moves(env) == {"a1xa3", "a1-b1", "a1-b2"}

    def test_a_revealed_tile_with_no_use_ends_the_turn(self):
        env = table({"a1": "?green-star", "a2": "?red-moon", "b1": "?red-star", "b2": "?blue-star"})
        assert play(env, "reveal a1")["to_move"] == 1

    def test_passing_is_legal_only_with_nothing_to_reveal_or_use(self):
        assert "pass" not in moves(table({"a1": "?green-star"})) | moves(table({"a1": "green-star"}))
        env = table({})
        assert moves(env) == {"pass"} and play(env, "pass")["to_move"] == 1

    def test_nobody_is_forced_to_play_a_card(self):
        assert moves(table({}, cards=[["ban_steps"]])) == {"pass", "play ban_steps"}

    def test_the_position_of_the_rules_page(self):
        board = {"e3": "red-star", "e4": "?blue-moon", "a1": "zorg"}
        env = table(board, [["green-star"], ["?yellow-cross"]], variant="grand_secret")
        assert Counter(move[:3] for move in moves(env)) == {"e3x": 1, "rev": 1, "e3-": 5, "e4-": 5, "a1-": 3}


class TestStep:
    @pytest.mark.parametrize("tile", ["red-star", "blue-star", "green-scientifix", "zorg", "change"])
    def test_any_face_up_tile_steps_to_a_touching_empty_cell(self, tile):
        assert moves(table({"e5": tile})) == {f"e5-{cell}" for cell in ("e4", "e6", "d4", "d5", "f4", "f5")}

    def test_the_board_does_not_wrap_round(self):
        assert moves(table({"e9": "red-star"})) == {"e9-e8", "e9-d8", "e9-f8"}
        assert moves(table({"i3": "red-star"})) == {"i3-i2", "i3-i4", "i3-h3", "i3-h4"}

    def test_a_face_down_tile_does_not_step(self):
        assert moves(table({"e5": "?red-star"})) == {"reveal e5"}

    def test_a_step_cannot_be_undone_for_one_turn(self):
        env = table({"e5": "green-star", "a1": "green-moon"})
        play(env, "e5-e6")
        assert "e6-e5" not in moves(env) and len(moves(env, "e6-")) == 5
        play(env, "a1-a2")
        assert "e6-e5" in moves(env)

    def test_whatever_tile_is_there_cannot_step_back(self):
        env = table({"e5": "green-star", "a1": "?green-moon"}, cards=[[], ["swap_tiles"]])
        play(env, "e5-e6", "play swap_tiles", "cell e6", "cell a1", "reveal e6")
        assert "e6-e5" not in moves(env) and len(moves(env)) == 5

    def test_step_back_lifts_that(self):
        env = table({"e5": "green-star"}, step_back=True)
        play(env, "e5-e6")
        assert "e6-e5" in moves(env)


class TestJump:
    @pytest.mark.parametrize("line", ["c3 d4 e5", "d4 e5 f5", "e5 f5 g5", "c5 d5 e5", "e5 f4 g3", "e7 e8 e9"])
    def test_it_runs_along_a_straight_line_either_way(self, line):
        for start, over, landing in (line.split(), line.split()[::-1]):
            env = table({start: "red-star", over: "blue-moon"})
            assert jumps(env) == {f"{start}x{landing}"}
            after = play(env, f"{start}x{landing}")
            assert after["board"] == {landing: "red-star"} and after["hands"] == [["blue-moon"], []]

    @pytest.mark.parametrize(
        ("tile", "can"),
        [
            ("red-star", 1),
            ("red-scientifix", 1),
            ("zorg", 1),
            ("zorga", 1),
            ("blue-star", 0),
            ("blue-scientifix", 0),
            ("change", 0),
            ("?red-star", 0),
        ],
    )
    def test_who_jumps(self, tile, can):
        assert len(jumps(table({"e3": tile, "e4": "green-moon"}))) == can

    def test_the_cell_behind_must_be_empty_and_on_the_board(self):
        assert not jumps(table({"e3": "red-star", "e4": "green-moon", "e5": "?green-star"}))
        assert not jumps(table({"e8": "red-star", "e9": "green-moon"}))

    def test_there_are_no_chains(self):
        env = table({"e3": "red-star", "e4": "green-moon", "e6": "green-star"})
        assert play(env, "e3xe5")["to_move"] == 1

    @pytest.mark.parametrize("victim", ["red-moon", "?green-moon", "zorg", "?zorga"])
    def test_a_symbolix_or_joker_goes_to_the_hand_shown_to_all(self, victim):
        env = table({"e3": "red-star", "e4": victim})
        play(env, "e3xe5")
        assert env.view(1)["hands"] == [[victim.lstrip("?")], []]

    def test_a_face_up_scientifix_cannot_be_jumped(self):
        assert not jumps(table({"e3": "red-star", "e4": "green-scientifix"}))

    def test_a_face_down_scientifix_is_turned_up_and_stays(self):
        after = play(table({"e3": "red-star", "e4": "?green-scientifix"}), "e3xe5")
        assert after["board"] == {"e4": "green-scientifix", "e5": "red-star"}
        assert after["hands"] == [[], []] and after["to_move"] == 1


class TestColourChange:
    @pytest.mark.parametrize("victim", ["change", "?change"])
    def test_a_captured_change_leaves_and_forces_a_swap_that_ends_the_turn(self, victim):
        env = table({"e3": "red-star", "e4": victim})
        play(env, "e3xe5")
        assert moves(env) == {"colours 0 1"}
        after = play(env, "colours 0 1")
        assert (after["colours"], after["board"], after["hands"]) == (
            ["blue", "red"],
            {"e5": "red-star"},
            [[], []],
        )
        assert after["to_move"] == 1

    def test_a_revealed_change_forces_a_swap_then_must_be_used(self):
        env = table({"a1": "?change", "e5": "red-star"}, players=3, extra={"to_move": 1})
        play(env, "reveal a1")
        assert moves(env) == {"colours 0 1", "colours 0 2", "colours 1 2"}
        assert play(env, "colours 0 2")["colours"] == ["green", "blue", "red"]
        assert moves(env) == {"a1-a2", "a1-b1", "a1-b2"}

    def test_a_revealed_change_with_no_use_ends_the_turn_after_the_swap(self):
        env = table({"a1": "?change", "a2": "?red-moon", "b1": "?red-star", "b2": "?blue-star"})
        assert play(env, "reveal a1", "colours 0 1")["to_move"] == 1

    def test_stepping_a_change_swaps_nothing(self):
        after = play(table({"a1": "change"}), "a1-a2")
        assert after["colours"] == ["red", "blue"] and after["to_move"] == 1


class TestCards:
    def test_one_card_comes_before_the_move_and_is_then_public(self):
        env = table({"e5": "?red-star"}, cards=[["ban_steps", "ban_captures"], ["swap_tiles"]])
        assert env.view(1)["cards"] == [["?", "?"], ["swap_tiles"]]
        play(env, "play ban_steps")
        assert moves(env) == {"reveal e5"}
        assert (env.view(1)["cards"][0], env.view(1)["played"]) == (["?"], ["ban_steps"])

    def test_no_card_follows_a_reveal(self):
        env = table({"e5": "?red-star"}, cards=[["ban_steps"]])
        play(env, "reveal e5")
        assert not moves(env, "play")

    def test_a_card_needs_to_be_fully_resolvable(self):
        assert not moves(table({"e5": "red-star"}, cards=[["swap_tiles", "return_tile"]]), "play")
        assert not moves(table({}, [["red-star", "red-moon"]], [["exchange_tiles"]]), "play")

    def test_change_colour(self):
        env = table({"e3": "blue-star", "e4": "green-moon"}, cards=[["change_colour"]])
        play(env, "play change_colour", "colours 0 1")
        assert env.agent_selection == "player_0" and jumps(env) == {"e3xe5"}

    def test_swap_tiles_keeps_faces(self):
        env = table({"a1": "red-star", "e5": "?change", "i1": "zorg"}, cards=[["swap_tiles"]])
        play(env, "play swap_tiles")
        assert moves(env) == {"cell a1", "cell e5", "cell i1"}
        play(env, "cell e5")
        assert moves(env) == {"cell a1", "cell i1"}
        after = play(env, "cell a1")
        assert after["board"] == {"a1": "?change", "e5": "red-star", "i1": "zorg"} and after["to_move"] == 0

    def test_ban_steps_stops_the_others_for_one_round(self):
        board = {"e3": "blue-star", "e4": "green-moon", "a1": "?yellow-star", "i1": "yellow-moon"}
        env = table(board, cards=[["ban_steps"]], players=3)
        play(env, "play ban_steps", "i1-i2")
        assert moves(env) == {"e3xe5", "reveal a1"}
        assert play(env, "reveal a1")["to_move"] == 2  # the revealed tile has no use
        assert moves(env) == {"e4xe2"}
        play(env, "e4xe2", "i2-i3")
        assert "a1-a2" in moves(env)

    def test_ban_captures_stops_the_others_for_one_round(self):
        env = table({"e3": "zorg", "e4": "green-moon", "a1": "green-star"}, cards=[["ban_captures"]])
        play(env, "play ban_captures")
        assert jumps(env)
        play(env, "a1-a2")
        assert not jumps(env)
        play(env, "a2-a3", "a3-a4")
        assert jumps(env)

    def test_each_ban_runs_by_itself(self):
        env = table({"a1": "green-star"}, cards=[["ban_steps"], ["ban_steps"]], players=3)
        play(env, "play ban_steps", "a1-a2", "play ban_steps")
        for seat in (1, 2, 0):
            assert (env.agent_selection, moves(env)) == (f"player_{seat}", {"pass"})
            play(env, "pass")
        assert "a2-a3" in moves(env)

    def test_return_tile_takes_from_any_hand_and_lays_face_up(self):
        env = table({"a1": "?green-star"}, [["red-star"], ["zorg"]], [["return_tile"]])
        play(env, "play return_tile")
        assert moves(env) == {"tile red-star", "tile zorg"}
        play(env, "tile zorg")
        assert len(moves(env, "cell")) == 60 and "cell a1" not in moves(env)
        after = play(env, "cell e5")
        assert (
            after["board"]["e5"] == "zorg" and after["hands"] == [["red-star"], []] and after["to_move"] == 0
        )

    def test_exchange_tiles_takes_two_different_hands(self):
        hands = [["red-star"], ["blue-star", "blue-moon"], ["zorg"]]
        env = table({}, hands, [["exchange_tiles"]], players=3)
        play(env, "play exchange_tiles", "tile blue-star")
        assert moves(env) == {"tile red-star", "tile zorg"}
        assert play(env, "tile zorg")["hands"] == [["red-star"], ["blue-moon", "zorg"], ["blue-star"]]

    def test_secret_tiles_are_drawn_blind_with_equal_chance_and_then_shown(self):
        hands, drawn = [["?red-star"], ["?blue-star", "?blue-moon", "green-star"]], Counter()
        for seed in range(200):
            env = table({}, hands, [["return_tile"]], seed, variant="grand_secret")
            play(env, "play return_tile")
            assert moves(env) == {"tile red-star", "tile green-star", "blind 1"}
            picked = play(env, "blind 1")["picked"]
            assert env.view("public")["hands"][1] == sorted(["?", "green-star", picked])
            drawn[picked] += 1
        assert drawn.keys() == {"blue-star", "blue-moon"} and min(drawn.values()) > 75

    def test_ones_own_secret_tile_is_shown_once_picked(self):
        env = table({}, [["?red-star"], ["blue-star"]], [["exchange_tiles"]], variant="grand_secret")
        play(env, "play exchange_tiles", "tile red-star")
        assert env.view(1)["hands"][0] == ["red-star"]


class TestEnd:
    @pytest.mark.parametrize(
        ("hand", "victim", "wins"),
        [
            (FIVE_SHAPES, "green-moon", True),
            (FIVE_SHAPES, "blue-circle", False),
            (FIVE_COLOURS, "blue-moon", True),
            (FIVE_COLOURS, "green-star", False),
            (FIVE_SHAPES, "zorg", True),
            ([*FIVE_COLOURS[:4], "zorga"], "zorg", True),
            ([*FIVE_SHAPES[:4], "zorga"], "blue-moon", True),
            ([*FIVE_SHAPES[:4], "zorga"], "blue-circle", False),
        ],
    )
    def test_six_shapes_or_colours_win_with_jokers_as_either(self, hand, victim, wins):
        env = table({"e3": "red-star", "e4": victim}, [hand], players=3)
        play(env, "e3xe5")
        assert is_over(env) == wins
        assert list(env.rewards.values()) == ([1, -0.5, -0.5] if wins else [0, 0, 0])

    @pytest.mark.parametrize(("mover", "winner"), [(0, 1), (1, 1), (2, 2)])
    def test_of_two_winning_hands_the_first_from_the_mover_wins(self, mover, winner):
        hands = [[], [*FIVE_SHAPES, "blue-circle"], [*FIVE_COLOURS, "red-star"]]
        env = table({}, hands, [*[[]] * mover, ["exchange_tiles"]], players=3, extra={"to_move": mover})
        assert play(env, "play exchange_tiles", "tile blue-circle", "tile red-star")["result"] == {
            "winner": winner
        }

    def test_quiet_turns_draw_as_a_termination(self):
        env = table({"a1": "green-star"}, quiet_limit=3)
        play(env, "a1-a2", "a2-a3")
        assert not is_over(env)
        assert play(env, "a3-a4")["result"] == "draw"
        assert (
            all(env.terminations.values())
            and not any(env.truncations.values())
            and not any(env.rewards.values())
        )

    @pytest.mark.parametrize(
        ("victim", "turn", "quiet"),
        [
            ("?green-moon", ["reveal e4", "e4-e5"], 0),
            ("green-moon", ["e3xe5"], 0),
            ("change", ["e3xe5", "colours 0 1"], 0),
            ("?green-scientifix", ["e3xe5"], 0),
            ("green-moon", ["play return_tile", "tile zorg", "cell a1", "a1-a2"], 6),
        ],
    )
    def test_what_restarts_the_count(self, victim, turn, quiet):
        env = table({"e3": "red-star", "e4": victim}, [["zorg"]], [["return_tile"]], extra={"quiet_turns": 5})
        assert play(env, *turn)["quiet_turns"] == quiet

    def test_a_pass_is_a_quiet_turn(self):
        assert play(table({}, quiet_limit=1), "pass")["result"] == "draw"


class TestVariants:
    def test_grand_secret_steps_a_face_down_tile_unseen_as_a_quiet_turn(self):
        after = play(table({"a1": "?red-star"}, variant="grand_secret"), "a1-a2")
        assert (after["board"], after["to_move"], after["quiet_turns"]) == ({"a2": "?red-star"}, 1, 1)

    @pytest.mark.parametrize(
        ("victim", "seen"), [("?green-moon", "?"), ("?zorg", "?"), ("green-moon", "green-moon")]
    )
    def test_grand_secret_keeps_face_down_captures_secret(self, victim, seen):
        env = table({"e3": "red-star", "e4": victim}, variant="grand_secret")
        play(env, "e3xe5")
        assert (env.view(0)["hands"][0], env.view(1)["hands"][0]) == ([victim], [seen])

    def test_grand_secret_shows_a_scientifix_or_a_change(self):
        env = table({"e3": "red-star", "e4": "?green-scientifix"}, variant="grand_secret")
        assert play(env, "e3xe5")["board"]["e4"] == "green-scientifix"
        env = table({"e3": "red-star", "e4": "?change"}, variant="grand_secret")
        assert play(env, "e3xe5")["changes_captured"] == 1 and moves(env) == {"colours 0 1"}

    def test_strategy_hides_nothing(self):
        env = symbolix_env.env(variant="strategy", level="advanced")
        env.reset(seed=0)
        assert env.view("public") == env.position() and "?" not in str(env.position())

    @pytest.mark.parametrize(
        ("jumper", "seen"), [("red-star", "red"), ("red-scientifix", "red"), ("zorg", "?")]
    )
    def test_a_secret_colour_is_shown_by_a_jump_unless_with_a_joker(self, jumper, seen):
        env = table({"e3": jumper, "e4": "green-moon"}, secret_colours=True)
        assert env.view(1)["colours"] == ["?", "blue"]
        play(env, "e3xe5")
        assert env.view(1)["colours"] == [seen, "blue"]

    def test_what_is_known_of_a_card_follows_it_through_swaps(self):
        env = table({}, cards=[["change_colour"], ["change_colour"]], players=4, secret_colours=True)
        play(env, "play change_colour", "colours 0 1", "pass", "play change_colour", "colours 1 2")
        assert [env.view(seat)["colours"] for seat in range(4)] == [
            ["blue", "?", "red", "?"],
            ["blue", "green", "red", "?"],
            ["?", "green", "red", "?"],
            ["?", "?", "?", "yellow"],
        ]
