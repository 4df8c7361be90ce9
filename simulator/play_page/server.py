"""The web server for a live game. It answers only on loopback, and only with the right token."""

import hashlib
import hmac
import logging
import socket
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Literal

import flask
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from werkzeug.exceptions import Forbidden, HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from simulator.analysis.runs import Runs
from simulator.errors import BadInputError, SchokolyError
from simulator.experiments.review import review_game
from simulator.play_page.address import HOST, Address
from simulator.play_page.game_folder import command_for
from simulator.play_page.live_game import LiveGame, OutOfTurnError
from simulator.records.labels import rule_sentence
from simulator.records.manifest import first_problem
from simulator.report.pages import render
from simulator.report.replay.page import board_data
from simulator.report.rulebook import rulebook
from simulator.words import printable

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


def create_server(game: LiveGame, listener: socket.socket, address: Address) -> BaseWSGIServer:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _MAX_REQUEST_BYTES
    _restrict_access(app, address)
    _add_error_handlers(app)
    _add_pages(app, game)
    _add_actions(app, game)
    logging.getLogger("werkzeug").disabled = True  # it would print the token with each request
    return make_server(HOST, address.port, app, threaded=True, fd=listener.fileno())


def _restrict_access(app: flask.Flask, address: Address) -> None:
    port, token = address.port, address.token.encode()
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    @app.before_request
    def check_request() -> None:
        request, headers = flask.request, flask.request.headers
        if (host := headers.get("Host")) not in hosts:
            raise Forbidden(f"this game is served as {HOST}:{port}, and under no other name")
        if headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise Forbidden("only the game's own page may ask")
        has_token = hmac.compare_digest(request.args.get("token", "").encode(), token)
        if not has_token and request.endpoint != "proof":
            raise Forbidden("open the whole address that `schokoly play` printed, with its token")

    @app.get("/proof/<challenge>")
    def proof(challenge: str) -> dict[str, str]:
        """Show that this server has the token, so that a waiting tab gives it to no other."""
        return {"proof": hmac.new(token, challenge.encode(), "sha256").hexdigest()}

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response


def _add_error_handlers(app: flask.Flask) -> None:
    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> HTTPException | tuple[dict[str, Any], int]:
        if flask.request.accept_mimetypes.best == "text/html":  # a person has opened this address
            return error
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
    folder, rules = game.folder, game.rules
    files = folder.manifest.house_rules
    data = board_data(rules, folder.setting.names, rulebook(rules, files)) | {
        "people": folder.setting.people,
        "turns": rules.turns,
        "handSize": rules.hand_size,
        "trading": rules.trading and rules.players == 3,
        "stacking": rules.stacking,
        "securing": rules.securing,
        "minContacts": rules.min_contacts,
        "command": printable(command_for(folder.path)),
    }
    house_rules = [rule_sentence(rule, files[rule.version]) for rule in rules.house_rules]
    html = render(
        "play/page.html", game=data, variant=folder.setting.variant.name, house_rules=house_rules
    )
    # A tab that finds another page behind its address, as after an upgrade, loads that one.
    page_id = hashlib.sha256(html.encode()).hexdigest()[:16]

    @app.get("/")
    def page() -> str:
        return html

    @app.get("/state")
    def state() -> dict[str, Any]:
        return game.state | {"page": page_id}

    @app.get("/games")
    def games() -> dict[str, Any]:
        return {"games": folder.endings()}

    @app.get("/review/<int:game_id>")
    @lru_cache(maxsize=8)
    def review(game_id: int) -> dict[str, str]:
        return {"html": review_game(Runs.open(folder.path), game_id, None, trust=True).page.html}


def _add_actions(app: flask.Flask, game: LiveGame) -> None:
    steps: dict[str, Callable[[int], None]] = {
        "bot": game.ask_bot,
        "undo": game.undo,
        "uncover": game.uncover,
        "hint": game.hint,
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
