"""A person who follows every hint, at the real `schokoly play`."""

import polars as pl

import simulator
from tests.play_page.client import serving


def review_of_followed_hints(folder, games, *words, worlds=None):
    """Play so many games, and return the rows that their reviews have for the person's turns."""
    with serving("--out", folder, *words) as client:
        for game in range(games):
            state = client.do("again") if game else client.state
            while state["waiting"] != "over":
                state = _follow_hint(client) if state["waiting"] == "person" else client.step()
    run = simulator.open_run(folder, trust=True)
    seat = next(row["seat"] for row in run.game(0).scores if row["bot"] == "human")
    return pl.concat(run.review(game, worlds=worlds).table for game in range(games)).filter(
        seat=seat
    )


def _follow_hint(client):
    hint = client.do("hint")["hint"]
    if hint["phase"] == "place":
        hint["choice"] = [hint["choice"][key] for key in ("face", "x", "y")]
    elif hint["phase"] == "offer":
        hint["choice"] = [hint["choice"][key] for key in ("seat", "face")]
    return client.do("answer", **hint)
