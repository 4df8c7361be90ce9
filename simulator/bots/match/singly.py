"""One decision at a time, for a game in which people take part."""

import random

import numpy as np
from numpy.typing import NDArray

from simulator.bots.match.loaded import LoadedBot
from simulator.bots.match.play import bots_traceback
from simulator.bots.match.programs import Program
from simulator.bots.match.python_seats import IllegalAnswerError
from simulator.engine.core.columns import Columns, record
from simulator.engine.kit.batch import Beacon
from simulator.engine.native.compiler import entry
from simulator.errors import HouseRuleError
from simulator.game.batches import blank_columns, filled, point_at
from simulator.game.choices import IllegalMoveError, checked, choice_from
from simulator.game.house import failure_here
from simulator.game.notation import PlacedTile
from simulator.game.played import ENDS, End, Fault, Played, storable
from simulator.game.transcript import Transcript

_record = entry(record)


def decision_of(bot: LoadedBot, transcript: Transcript, beacon: NDArray[np.int64] | None) -> object:
    """A legal answer, or else the Fault that forfeits the game."""
    game, (rules, seed, deal, answers) = transcript.game(), transcript
    if game.turn < rules.players:
        Program.start_all(rules.players)
    shared = Beacon() if beacon is None else Beacon.from_buffer(beacon.data)
    shared.decision, shared.seat, shared.thinking = len(answers), game.seat, 1
    end: End = "crash"
    try:
        choice = bot.decide(game.view(), random.Random(f"{seed} {deal} {len(answers)}"))
        end = "illegal"
        answer = choice_from(game, checked(rules, game._table, game._game.hands[game.seat], choice))
    except (Exception, SystemExit) as error:
        if isinstance(failure := failure_here() or error, HouseRuleError):
            raise failure from failure.__cause__
        ours = isinstance(error, IllegalMoveError) and bot.is_compiled(game._table.now.phase)
        end = "illegal" if ours or isinstance(error, IllegalAnswerError) else end
        detail = str(error) if end == "illegal" else bots_traceback(error)
        return Fault(0, game.seat, game.turn, end, storable(detail))
    finally:
        shared.thinking = 0
    return answer.turn if isinstance(answer, PlacedTile) else answer


def columns_of(transcript: Transcript, end: End) -> Played:
    """The columns of a game that is over, or that the seat which must decide forfeits."""
    game, columns, played = transcript.game(), Columns(), blank_columns(transcript.rules, 1)
    point_at(columns, played)
    _record(columns, game._game, ENDS.index(end), game.seat)
    return filled(played, columns, [])
