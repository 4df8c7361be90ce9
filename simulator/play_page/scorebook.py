"""The run in which a sitting's games are kept. It is begun with the first that ends."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simulator.config.model import Config
from simulator.game.played import Fault, Played
from simulator.records.manifest import Aid, Forfeit
from simulator.records.parts import Span
from simulator.records.tables import moves_table, scores_table
from simulator.records.weights import Learnt, save_in_run
from simulator.records.writer import RunWriter
from simulator.tournament.learning import note_fit
from simulator.tournament.plan import end_deals_at, plan
from simulator.tournament.schedule import schedule_in
from simulator.tournament.tournament import copies_of
from simulator.tournament.variants import Variant


class Scorebook:
    def __init__(
        self,
        path: Path,
        config: Config,
        variant: Variant,
        seating: Sequence[str],
        learnt: Learnt | None,
    ) -> None:
        self.path, self.games = path, 0
        self._variant, self._learnt = variant, learnt
        self.manifest = plan(config, [variant], "play", [range(0)], seating)
        self._writer: RunWriter | None = None
        self._saving = threading.Lock()

    def rows(self, deal: int, played: Played) -> dict[str, Any]:
        """A game's tables, by name. Its id is its deal."""
        schedule = schedule_in(self.manifest, self.manifest.variants[0])
        game = schedule.games(self._variant.rules, 0, range(deal, deal + 1))
        return {"scores": scores_table(game, played), "moves": moves_table(game, played)}

    def save(self, deal: int, played: Played, aid: Aid, fault: Fault | None) -> None:
        """After a SchokolyError, it may be called again for the same game."""
        manifest, entry = self.manifest, self.manifest.variants[0]
        with self._saving:
            self._writer = self._writer or RunWriter.create(
                self.path, manifest, copies_of([self._variant])
            )
            if self._learnt and not entry.weights:
                note_fit(entry, self._variant, self._learnt, save_in_run(self._learnt, self.path))
            end_deals_at(entry, deal + 1)
            manifest.status, manifest.config["games"] = "complete", deal + 1
            manifest.aids[str(deal)] = aid
            if fault and entry.seating:
                forfeit = Forfeit(game_id=deal, turn=fault.turn, end=fault.end, detail=fault.detail)
                manifest.first_forfeits.setdefault(entry.seating[fault.seat], forfeit)
                manifest.time_limit_struck |= fault.end == "timeout"
            self._writer.save_manifest()
            self._writer.commit_tables(Span(0, range(deal, deal + 1)), self.rows(deal, played))
            self._writer.flush()
            self.games = deal + 1

    def close(self) -> None:
        """It waits for a game that is being saved, and lets no other begin to be."""
        self._saving.acquire()
        if self._writer:
            self._writer.close()
