"""A game's address: its port and its token, which are kept so that an open tab outlives a restart.

They are kept in the user's own state folder, and never in the run, which may be sent to anyone.
"""

import hashlib
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from simulator.errors import BadInputError
from simulator.files import write_file
from simulator.scratch import ScratchFolder

HOST = "127.0.0.1"


class Address(BaseModel):
    port: int = Field(ge=1, le=65535)
    token: str = Field(default_factory=lambda: secrets.token_urlsafe(18), pattern=r"^[\w-]{24}$")

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"


def last_address(folder: Path) -> Address | None:
    """Return the address at which this user last served the folder."""
    with suppress(OSError, RuntimeError, ValidationError):
        return Address.model_validate_json(_file_for(folder).read_bytes())
    return None


def listen(port: int, last: Address | None) -> tuple[socket.socket, Address]:
    """Listen on loopback. Port 0 takes the last address if that is free, and else any port."""
    if last and port in (0, last.port):
        with suppress(OSError):
            return socket.create_server((HOST, last.port)), last
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise BadInputError(
            f"cannot listen on port {port}: {cause}; choose another --port"
        ) from None
    return listener, Address(port=listener.getsockname()[1])


def remember(folder: Path, address: Address) -> bool:
    """Keep the address where only this user can read it. Returns whether that could be done."""
    with suppress(OSError, RuntimeError):
        file = _file_for(folder)
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        file.parent.chmod(0o700)
        file.touch(0o600)
        file.write_text(address.model_dump_json())
        return True
    return False


def _file_for(folder: Path) -> Path:
    """Raises RuntimeError if the user has no home."""
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    state = state if state.is_absolute() else Path.home() / ".local" / "state"
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:32]
    return state / "schokoly" / "addresses" / f"{name}.json"


@contextmanager
def opened_in_browser(address: Address) -> Iterator[None]:
    """Open the address by way of a private file, since any user can read a command line."""
    # A browser from a snap, as on Ubuntu, sees neither /tmp nor hidden folders.
    parent = str(Path.home()) if (Path.home() / "snap").is_dir() else None
    folder = ScratchFolder("schokoly-play-", parent)
    try:
        page = folder.path / "play.html"
        write_file(
            page, f'<!doctype html><meta http-equiv="refresh" content="0; url={address.url}">'
        )
        # In a thread, because some browsers block until they are closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
    finally:
        folder.remove()
