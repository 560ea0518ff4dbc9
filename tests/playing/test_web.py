"""The server of `ludix play --web`, and the page of `ludix replay --html`."""

import contextlib
import dataclasses
import http.client
import json
import threading
from pathlib import Path

import pytest

import ludix
from helpers import CAPTURE, DATA, play
from ludix.playing.advice import Advisor
from ludix.playing.server import BoardServer
from ludix.playing.session import Session

PICK = json.dumps({"do": "pick", "value": "a1"})
OPTIONS = {"level": "advanced", "variant": "grand_secret", "secret_colours": True}
ONE = CAPTURE | {"hands": [[], ["?zorg"]], "cards": [["ban_steps"], ["swap_tiles"]]}
ANOTHER = ONE | {
    "board": {"e3": "red-star", "e4": "?change", "a1": "?red-scientifix"},
    "colours": ["red", "green"],
    "hands": [[], ["?blue-moon"]],
    "cards": [["ban_steps"], ["return_tile"]],
}


@contextlib.contextmanager
def serving(position=None, **options):
    game = ludix.make_game("symbolix", **options)
    with BoardServer(Session(game, "greedy", seed=0, position=position), Advisor(game, "expert")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def ask(server, body=None, target=None, **headers):
    with contextlib.closing(http.client.HTTPConnection(*server.server_address, timeout=300)) as connection:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(
            "GET" if body is None else "POST", target or f"/?token={server.token}", body, headers
        )
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_only_the_boards_own_page_is_answered():
    with serving() as server, serving() as other:
        assert server.socket.getsockname()[0] == "127.0.0.1" and len(server.token) >= 32
        home = server.address.partition("/?")[0]
        for status, request in (
            (403, {"target": "/"}),
            (403, {"target": f"/?token={other.token}"}),
            (403, {"target": f"/?token={server.token[:-1]}%ff"}),
            (403, {"Origin": "http://example.invalid"}),
            (403, {"Origin": "null"}),
            (403, {"Origin": other.address.partition("/?")[0]}),
            (403, {"Host": "example.invalid", "Origin": "http://example.invalid"}),
            (404, {"target": f"/../pyproject.toml?token={server.token}"}),
        ):
            assert [ask(server, body, **request)[0] for body in (None, PICK)] == [status] * 2, request
        assert ask(server, "", Content_Length="9" * 12)[0] == ask(server, PICK.ljust(4097))[0] == 413
        assert ask(server, "", Content_Length="-1")[0] == 411
        assert {ask(server, body)[0] for body in ("{", b"\xff", "[" * 100)} == {400}
        assert server.presenter.frame["number"] == 1
        assert "reveal a1" in ask(server, PICK.ljust(4096), Origin=home)[1]
        assert "reveal a1" in ask(server, '{"do": "show"}')[1] and server.token not in ask(server)[1]


@pytest.mark.parametrize(
    "value",
    ["null", "[[]]", '"x"', '{"a": 1}', "-1", "NaN", '"\\ud800"', '{"your seat": 0, "players": 1e99}'],
)
def test_any_value_gets_a_frame(value):
    with serving() as server:
        for command in ("pick", "move", "new", "opponent", "overlay", "frame", "show"):
            status, text = ask(server, f'{{"do": "{command}", "value": {value}, "id": {value}}}')
            frame = json.loads(text, parse_constant=pytest.fail)
            assert status == 200 and frame["svg"] and "Error" not in frame["notice"]


def test_only_the_seats_view_is_sent():
    sent = []
    for position in (ONE, ANOTHER):
        with serving(position, **OPTIONS) as server:
            commands = [
                ("overlay", "search"),
                ("hint", None),
                ("pick", "ban_steps"),
                ("review", None),
                ("view", "all"),
                ("go", 0),
            ]
            sent.append(
                [
                    ask(server),
                    *(ask(server, json.dumps({"do": do, "value": value})) for do, value in commands),
                ]
            )
    assert sent[0] == sent[1] and json.loads(sent[0][-1][1])["review"]


def test_a_saved_page_holds_only_its_view():
    pages = {}
    for name, position in (("one", ONE), ("another", ANOTHER)):
        env = ludix.make_env("symbolix", **OPTIONS)
        env.reset(seed=len(name), options={"position": position})
        play(env, "e3-e2", "e4-e5")
        for view in ("public", 0, 1):
            ludix.save_html(env.record(), "game.html", view)
            pages[name, view] = Path("game.html").read_text(encoding="utf-8")
    assert [pages["one", view] == pages["another", view] for view in ("public", 0, 1)] == [True, True, False]


def test_the_flags(cli):
    game = DATA / "playthroughs" / "hexrot-2.jsonl"
    assert cli("replay", game, "--html", "a.html", "--gif", "a.gif") == (0, "", "")
    assert "A game of HexRot" in Path("a.html").read_text(encoding="utf-8") and Path("a.gif").exists()
    Path("mine.jsonl").write_bytes(game.read_bytes())
    with serving() as server:
        for words, status, complaint in (
            ("replay mine.jsonl --html mine.jsonl", 1, "in use here"),
            ("replay mine.jsonl --html b --gif b", 1, "in use here"),
            ("replay mine.jsonl --html c.html --view 2", 1, "seat"),
            ("play hexrot --port 8000", 2, "go with --web"),
            ("play hexrot --no-browser", 2, "go with --web"),
            ("play hexrot --web --port 70000", 1, "port must be"),
            (f"play hexrot --web --port {server.server_address[1]}", 1, "cannot listen"),
        ):
            found, _, errors = cli(*words.split())
            assert found == status and complaint in errors, words
    record = ludix.load_record("mine.jsonl")
    with pytest.raises(ValueError, match="can show 5,000"):
        ludix.save_html(dataclasses.replace(record, moves=record.moves * 5001), "long.html")
    with pytest.raises(ValueError, match="go with web"):
        ludix.play("hexrot", port=8000)


@pytest.mark.parametrize("flags", [[], ["--no-browser"]])
def test_the_browser_is_opened_on_the_address_that_is_printed(cli, monkeypatch, flags):
    opened, is_opened = [], threading.Event()
    monkeypatch.setattr("webbrowser.open", lambda address: (opened.append(address), is_opened.set()))
    monkeypatch.setattr(BoardServer, "serve_forever", lambda self: is_opened.wait(0.2 if flags else 30))
    status, output, _ = cli("play", "hexrot", "--web", *flags)
    assert status == 0 and opened == ([] if flags else [output.split()[4]])
