"""A game as a page, and as the data that `player.js` plays."""

from collections.abc import Sequence
from typing import Any

from simulator.analysis.runs import Runs
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.progress import printable
from simulator.report.pages import Page, render
from simulator.report.replay.story import Row, Scene, Story

_HEIGHT = 720


class WatchableGame(RecordedGame):
    """A recorded game that a notebook shows as its replay."""

    def __init__(
        self, rules: Rules, scores: Sequence[Row], moves: Sequence[Row], runs: Runs
    ) -> None:
        super().__init__(rules, scores, moves)
        self._runs = runs

    def _repr_html_(self) -> str:
        return replay_page(self._runs, self.scores[0]["game_id"])._repr_html_()


def replay_page(runs: Runs, game_id: int, turn: int | None = None) -> Page:
    """The page opens after `turn`, by default at the end."""
    story = Story.of(runs, game_id)
    game = game_data(story) | {"start": story.scenes.index(story.scene(turn))}
    return Page(story.title, render("replay.html", story=story, game=game), _HEIGHT)


def game_data(story: Story) -> dict[str, Any]:
    return {
        "bots": [printable(bot) for bot in story.bots],
        "sideOf": story.rules.side_by_seat,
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
