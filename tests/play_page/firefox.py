"""Drives a stock Firefox by its Marionette protocol. Playwright needs a build of its own."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.tournament.namespaces import PATIENCE, wait_for

_PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,  # which keeps it off the network
    "ui.prefersReducedMotion": 1,
}
_KEYS = {"Enter": "\ue006", "Tab": "\ue004", "Escape": "\ue00c", "ArrowUp": "\ue013"}
_PRESS = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]


class FirefoxPage:
    """The few calls of Playwright's `Page` that `Tab` makes."""

    def __init__(self, stream):
        self._stream = stream
        self.mouse = self.touchscreen = self.keyboard = self
        self._receive()
        self._call("NewSession")

    def goto(self, address):
        self._call("Navigate", url=address)

    def reload(self):
        self._call("Refresh")

    def set_viewport_size(self, size):
        wider, higher = self.evaluate("() => [outerWidth - innerWidth, outerHeight - innerHeight]")
        self._call("SetWindowRect", width=size["width"] + wider, height=size["height"] + higher)

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self._call("ExecuteScript", script=script, args=[argument])["value"]

    def move(self, x, y, then=(), by="mouse"):
        actions = [{"type": "pointerMove", "x": round(x), "y": round(y)}, *then]
        self._perform(type="pointer", id=by, parameters={"pointerType": by}, actions=actions)

    def click(self, x, y):
        self.move(x, y, _PRESS)

    def dblclick(self, x, y, delay, by="mouse"):
        self.move(x, y, [*_PRESS, {"type": "pause", "duration": delay}, *_PRESS], by)

    def tap(self, x, y):
        self.move(x, y, _PRESS, by="touch")

    def press(self, key):
        actions = [{"type": kind, "value": _KEYS.get(key, key)} for kind in ("keyDown", "keyUp")]
        self._perform(type="key", id="keys", actions=actions)

    def _perform(self, **source):
        self._call("PerformActions", actions=[source])
        self._call("ReleaseActions")  # or the next click would count as a double one

    def _call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))


@contextmanager
def firefox(profile):
    """Yield the page of a headless Firefox, whose files go in the folder `profile`."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox")
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    words = ["env", f"HOME={profile}", program, "--headless", "--marionette", "--profile", profile]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            file = profile / "MarionetteActivePort"
            port = wait_for(lambda: file.exists() and file.read_text(), "Firefox to start")
            connection = socket.create_connection(("127.0.0.1", int(port)), PATIENCE)
            with connection, connection.makefile("rwb") as stream:
                yield FirefoxPage(stream)
        finally:
            process.terminate()
