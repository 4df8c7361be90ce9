"""A game as a page, and as the data that `replay.js` plays."""

from typing import Any

from simulator.report.pages import render
from simulator.report.replay.story import Scene, Story
from simulator.report.tables import printable


def replay_page(story: Story, turn: int | None = None) -> str:
    """The page opens after `turn`, by default at the end."""
    start = story.scenes.index(story.scene(turn))
    return render("replay.html", story=story, game=game_data(story) | {"start": start})


def game_data(story: Story) -> dict[str, Any]:
    return {
        "bots": [printable(bot) for bot in story.bots],
        "sides": story.rules.sides,
        "ending": printable(story.ending),
        "tiles": [tile._asdict() for tile in story.scenes[-1].tiles],
        "scenes": [_scene_data(scene) for scene in story.scenes],
        "start": len(story.scenes) - 1,
    }


def _scene_data(scene: Scene) -> dict[str, Any]:
    return {
        "smarties": scene.smarties,
        "left": scene.smarties_left,
        "hands": scene.hands,
        "drawn": scene.drawn,
        "pile": scene.pile,
        "colours": scene.colours,
        "scores": scene.scores,
        "sums": scene.sums,
        "areas": [{"sides": area.scored_by, "cells": sorted(area.cells)} for area in scene.areas],
        "trade": scene.trade and scene.trade._asdict(),
        "events": scene.events,
    }
