"""Starts the real `schokoly play`, and sends it the requests that its page would."""

import http.client
import json
import signal
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from tests.tournament.namespaces import PATIENCE, SCHOKOLY

SEEDED = ("--seed", 1, "--no-learn")
SHORT = (*SEEDED, "--set", "rules.unplayed_tiles=32")


class Client:
    def __init__(self, address):
        self.address = address
        self.port, self.query = urlsplit(address).port, urlsplit(address).query

    def request(self, path, body=None, headers=(), query=None):
        """Return the status and the reply. A body that is not bytes is sent as JSON."""
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        target = f"/{path}?{self.query if query is None else query}"
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)) as connection:
            connection.request("GET" if body is None else "POST", target, sent, dict(headers))
            reply = connection.getresponse()
            text = reply.read().decode()
        return reply.status, json.loads(text) if text.startswith("{") else text

    @property
    def state(self):
        return self.request("state")[1]

    def do(self, path, **more):
        status, reply = self.request(path, {"version": self.state["version"], **more})
        assert status == 200, reply
        return reply

    def step(self):
        """Take the next step of the game, with the first legal choice."""
        state = self.state
        if state["waiting"] != "person":
            return self.do({"bot": "bot", "cover": "uncover"}[state["waiting"]])
        if "moves" in state:
            move = next(iter(state["moves"].values()))[0]
            return self.do("answer", phase="place", choice=[move["face"], move["x"], move["y"]])
        choices = {"colour": next(iter(state["options"]), None), "accept": False}
        return self.do("answer", phase=state["phase"], choice=choices.get(state["phase"]))

    def play_to(self, turn):
        """Play until a person must place a tile, on this turn or the next that is theirs."""
        while (state := self.state)["turn"] < turn or "moves" not in state:
            self.step()
        return state

    def play_out(self):
        """Play to the end, and return every state on the way."""
        states = [self.state]
        while states[-1]["waiting"] != "over":
            states.append(self.step())
        return states


@contextmanager
def serving(*words, stop=signal.SIGINT, browser=False):
    """Yield a client of `schokoly play WORDS`, and then stop it. Ctrl-C must end it cleanly."""
    command = [*SCHOKOLY, "play", *words, *([] if browser else ["--no-browser"])]
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), process.stderr.read()
            yield (client := Client(address))
            process.send_signal(stop)
            rest, client.said = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    status = -stop if stop == signal.SIGKILL else 0
    assert (process.returncode, rest) == (status, "") and "Traceback" not in client.said
