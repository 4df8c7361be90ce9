"""The web server for a live game. It answers only on loopback, and only with the right token."""

import logging
import secrets
import socket
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Literal

import flask
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from werkzeug.exceptions import Forbidden, HTTPException, NotFound
from werkzeug.serving import BaseWSGIServer, make_server

from simulator.analysis.runs import Runs
from simulator.errors import BadInputError, SchokolyError
from simulator.experiments.review import review_game
from simulator.play_page.live_game import LiveGame, OutOfTurnError
from simulator.records.manifest import first_problem
from simulator.report.pages import render
from simulator.report.replay.page import board_data
from simulator.report.rulebook import rulebook
from simulator.words import printable

HOST = "127.0.0.1"
_MAX_REQUEST_BYTES = 4096
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "connect-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_Face = Annotated[str, Field(pattern="^[DMW]{4}$")]
_Number = Annotated[int, Field(strict=True, ge=-10_000, le=10_000)]
#: The form that a choice must have in each phase.
_CHOICES: dict[str, TypeAdapter[Any]] = {
    "offer": TypeAdapter(tuple[_Number, _Face]),
    "counter": TypeAdapter(_Face | None),
    "accept": TypeAdapter(Annotated[bool, Field(strict=True)]),
    "place": TypeAdapter(tuple[_Face, _Number, _Number]),
    "colour": TypeAdapter(Literal["dark", "milk", "white"]),
    "secure": TypeAdapter(_Number | None),
}


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    version: int


class _ChoiceRequest(_Request):
    phase: Literal["offer", "counter", "accept", "place", "colour", "secure"]
    choice: Any


def listen(port: int) -> socket.socket:
    """Open a listening socket on loopback. Port 0 takes any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise BadInputError(
            f"cannot listen on port {port}: {cause}; choose another --port"
        ) from None


def create_server(game: LiveGame, listener: socket.socket) -> tuple[BaseWSGIServer, str]:
    """Return the server, and the address of its page with the token."""
    port, token = listener.getsockname()[1], secrets.token_urlsafe(18)
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _MAX_REQUEST_BYTES
    _restrict_access(app, port, token)
    _add_error_handlers(app)
    _add_pages(app, game)
    _add_actions(app, game)
    logging.getLogger("werkzeug").disabled = True  # it would print the token with each request
    server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())
    return server, f"http://{HOST}:{port}/?token={token}"


def _restrict_access(app: flask.Flask, port: int, token: str) -> None:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    @app.before_request
    def check_request() -> None:
        headers = flask.request.headers
        if (host := headers.get("Host")) not in hosts:
            raise Forbidden(f"this game is served as {HOST}:{port}, and under no other name")
        if headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise Forbidden("only the game's own page may ask")
        if not secrets.compare_digest(flask.request.args.get("token", "").encode(), token.encode()):
            raise Forbidden("open the whole address that `schokoly play` printed, with its token")

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response


def _add_error_handlers(app: flask.Flask) -> None:
    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> tuple[dict[str, Any], int]:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(ValidationError)
    def invalid_request(error: ValidationError) -> tuple[dict[str, Any], int]:
        return {"error": first_problem(error)}, 400

    @app.errorhandler(SchokolyError)
    def game_error(error: SchokolyError) -> tuple[dict[str, Any], int]:
        body = {"error": printable(str(error))}
        if isinstance(error, OutOfTurnError):
            return body, 409
        return body, 422 if isinstance(error, BadInputError) else 500


def _add_pages(app: flask.Flask, game: LiveGame) -> None:
    recorder = game.recorder
    entry, files = recorder.manifest.variants[0], recorder.manifest.house_rules
    rules = rulebook(game.rules, files)
    data = board_data(game.rules, entry.seating or (), rules) | {
        "people": game.people,
        "turns": game.rules.turns,
        "folder": printable(str(recorder.path)),
    }

    @app.get("/")
    def page() -> str:
        return render("play.html", game=data, entry=entry, rules=game.rules)

    @app.get("/review/<int:game_id>")
    @lru_cache(maxsize=8)
    def review(game_id: int) -> str:
        if game_id >= recorder.games:
            raise NotFound(f"game {game_id} is not over")
        return review_game(Runs.open(recorder.path), game_id, None, trust=True).page.html


def _add_actions(app: flask.Flask, game: LiveGame) -> None:
    steps: dict[str, Callable[[int], None]] = {
        "bot": game.ask_bot,
        "undo": game.undo,
        "uncover": game.uncover,
        "save": game.save,
        "again": game.deal_again,
    }

    def version() -> int:
        return _Request.model_validate_json(flask.request.get_data()).version

    def choice() -> tuple[int, Any, Any]:
        request = _ChoiceRequest.model_validate_json(flask.request.get_data())
        return (
            request.version,
            request.phase,
            _CHOICES[request.phase].validate_python(request.choice),
        )

    @app.get("/state")
    def state() -> dict[str, Any]:
        return game.state

    @app.post(f"/<any({', '.join(steps)}):name>")
    def step(name: str) -> dict[str, Any]:
        steps[name](version())
        return game.state

    @app.post("/answer")
    def answer() -> dict[str, Any]:
        game.answer(*choice())
        return game.state

    @app.post("/try")
    def attempt() -> dict[str, Any]:
        return {"refusal": game.refusal(*choice())}

    @app.post("/hint")
    def hint() -> dict[str, Any]:
        advice = game.hint(version())
        return game.state | {"hint": advice}
