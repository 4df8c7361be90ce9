"""A game as a page, and as the data that `player.js` plays."""

from collections.abc import Sequence
from typing import Any

from simulator.analysis.runs import Runs
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.progress import printable
from simulator.report.pages import Page, render
from simulator.report.replay.scenes import Row
from simulator.report.replay.story import Story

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
    return story_page(story, start=story.scenes.index(story.scene(turn)))


def story_page(story: Story, **more: Any) -> Page:
    game = game_data(story) | more
    return Page(story.title, render("replay.html", story=story, game=game), _HEIGHT)


def game_data(story: Story) -> dict[str, Any]:
    return table_data(story.rules, story.bots, story.rulebook) | {
        "ending": printable(story.ending),
        "tiles": [tile._asdict() for tile in story.scenes[-1].tiles],
        "scenes": [scene.data() for scene in story.scenes],
        "start": len(story.scenes) - 1,
        "review": None,
    }


def table_data(
    rules: Rules, bots: Sequence[str], rulebook: Sequence[tuple[str, str]]
) -> dict[str, Any]:
    """What `board.js` knows of a game before its first turn."""
    return {
        "bots": [printable(bot) for bot in bots],
        "sideOf": rules.side_by_seat,
        "contactsByPiece": rules.neutral_contacts == "pieces",
        "rulebook": [list(map(printable, section)) for section in rulebook],
    }
