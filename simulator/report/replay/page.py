"""A replay as a page, and the data that the page's scripts draw."""

from collections.abc import Sequence
from typing import Any

from simulator.analysis.runs import Runs
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.report.pages import Page, render
from simulator.report.replay.game import Replay
from simulator.report.replay.scenes import Row
from simulator.words import printable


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
    """Make the page of a game. It opens after `turn`, or by default at the end."""
    return render_replay(Replay.load(runs, game_id), turn)


def render_replay(
    replay: Replay, turn: int | None = None, review: dict[str, Any] | None = None
) -> Page:
    game = replay_data(replay, turn, review)
    return Page(replay.title, render("replay.html", replay=replay, game=game))


def replay_data(
    replay: Replay, turn: int | None = None, review: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Return what `player.js` needs to step through a game, starting after `turn`."""
    return board_data(replay.rules, replay.bots, replay.rulebook) | {
        "ending": printable(replay.ending),
        "unusualRules": list(map(printable, replay.unusual_rules)),
        "tiles": [tile._asdict() for tile in replay.scenes[-1].tiles],
        "scenes": [scene.data() for scene in replay.scenes],
        "start": replay.scene_after(turn),
        "review": review,
    }


def board_data(
    rules: Rules, bots: Sequence[str], rulebook: Sequence[tuple[str, str]]
) -> dict[str, Any]:
    """Return what `board.js` needs to know about a game, apart from its scenes."""
    return {
        "bots": [printable(bot) for bot in bots],
        "sideOf": rules.side_by_seat,
        "contactsByPiece": rules.neutral_contacts == "pieces",
        "rulebook": [list(map(printable, section)) for section in rulebook],
    }
