"""The page of a sitting, and the requests that it makes. Only its own address can reach either."""

import logging
import secrets
import socket
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Literal

import flask
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from werkzeug.exceptions import BadRequest, Forbidden, HTTPException, NotFound
from werkzeug.serving import BaseWSGIServer, make_server

from simulator.analysis.runs import Runs
from simulator.errors import BadInputError, SchokolyError
from simulator.experiments.review import review_game
from simulator.play_page.sitting import OutOfTurnError, Sitting
from simulator.progress import printable
from simulator.report.pages import render
from simulator.report.replay.page import table_data
from simulator.report.replay.rulebook import rulebook

HOST = "127.0.0.1"
_MAX_BYTES = 4096
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "connect-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_Face = Annotated[str, Field(pattern="^[DMW]{4}$")]
_Number = Annotated[int, Field(strict=True, ge=-10_000, le=10_000)]
#: By phase, the form of a choice.
_CHOICES: dict[str, TypeAdapter[Any]] = {
    "offer": TypeAdapter(tuple[_Number, _Face]),
    "counter": TypeAdapter(_Face | None),
    "accept": TypeAdapter(Annotated[bool, Field(strict=True)]),
    "place": TypeAdapter(tuple[_Face, _Number, _Number]),
    "colour": TypeAdapter(Literal["dark", "milk", "white"]),
    "secure": TypeAdapter(_Number | None),
}


class _Asking(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    version: int


class _Choosing(_Asking):
    phase: Literal["offer", "counter", "accept", "place", "colour", "secure"]
    choice: Any


def listen(port: int) -> socket.socket:
    """Port 0 is any that is free."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise BadInputError(
            f"cannot listen on port {port}: {cause}; choose another --port"
        ) from None


def server_for(sitting: Sitting, listening: socket.socket) -> tuple[BaseWSGIServer, str]:
    """The server, and the address of its page."""
    port, token = listening.getsockname()[1], secrets.token_urlsafe(18)
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _MAX_BYTES
    _guard(app, port, token)
    _add_pages(app, sitting)
    _add_requests(app, sitting)
    logging.getLogger("werkzeug").disabled = True  # it would print the token with each request
    server = make_server(HOST, port, app, threaded=True, fd=listening.fileno())
    return server, f"http://{HOST}:{port}/?token={token}"


def _guard(app: flask.Flask, port: int, token: str) -> None:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    @app.before_request
    def admit() -> None:
        headers = flask.request.headers
        if (host := headers.get("Host")) not in hosts:
            raise Forbidden(f"this game is served as {HOST}:{port}, and under no other name")
        if headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise Forbidden("only the game's own page may ask")
        if not secrets.compare_digest(flask.request.args.get("token", "").encode(), token.encode()):
            raise Forbidden("open the whole address that `schokoly play` printed, with its token")

    @app.after_request
    def seal(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[dict[str, Any], int]:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(ValidationError)
    def misread(error: ValidationError) -> tuple[dict[str, Any], int]:
        first = error.errors()[0]
        return refuse(
            BadRequest(f"{'.'.join(map(str, first['loc'])) or 'the request'}: {first['msg']}")
        )

    @app.errorhandler(SchokolyError)
    def fail(error: SchokolyError) -> tuple[dict[str, Any], int]:
        bad = 422 if isinstance(error, BadInputError) else 500
        return {"error": printable(str(error))}, 409 if isinstance(error, OutOfTurnError) else bad


def _add_pages(app: flask.Flask, sitting: Sitting) -> None:
    book = sitting.book
    entry, files = book.manifest.variants[0], book.manifest.house_rules
    rules = rulebook(sitting.rules, {version: file.summary for version, file in files.items()})
    game = table_data(sitting.rules, entry.seating or (), rules) | {
        "people": sitting.people,
        "turns": sitting.rules.turns,
        "folder": printable(str(book.path)),
    }

    @app.get("/")
    def page() -> str:
        return render("play.html", game=game, entry=entry, rules=sitting.rules)

    @app.get("/review/<int:game_id>")
    @lru_cache(maxsize=8)
    def review(game_id: int) -> str:
        if game_id >= book.games:
            raise NotFound(f"game {game_id} is not over")
        return review_game(Runs.open(book.path), game_id, None, trust=True).page.html


def _add_requests(app: flask.Flask, sitting: Sitting) -> None:
    steps: dict[str, Callable[[int], None]] = {
        "bot": sitting.ask_bot,
        "undo": sitting.undo,
        "uncover": sitting.uncover,
        "save": sitting.save,
        "again": sitting.deal_again,
    }

    def version() -> int:
        return _Asking.model_validate_json(flask.request.get_data()).version

    def choice() -> tuple[int, Any, Any]:
        asked = _Choosing.model_validate_json(flask.request.get_data())
        return asked.version, asked.phase, _CHOICES[asked.phase].validate_python(asked.choice)

    @app.get("/state")
    def state() -> dict[str, Any]:
        return sitting.state

    @app.post(f"/<any({', '.join(steps)}):name>")
    def step(name: str) -> dict[str, Any]:
        steps[name](version())
        return sitting.state

    @app.post("/answer")
    def answer() -> dict[str, Any]:
        sitting.answer(*choice())
        return sitting.state

    @app.post("/try")
    def attempt() -> dict[str, Any]:
        return {"refusal": sitting.refusal(*choice())}

    @app.post("/hint")
    def hint() -> dict[str, Any]:
        advice = sitting.hint(version())
        return sitting.state | {"hint": advice}
