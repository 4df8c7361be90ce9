"""`simulator.import_games`: people's final scores, stored as a run."""

import hashlib
import os
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from simulator.analysis.variants import find_variant
from simulator.config.loading import ConfigSource, Overrides, load_config
from simulator.config.model import Config
from simulator.config.variants import BASE, base_rules
from simulator.experiments.open_run import Run
from simulator.experiments.session import Out, Session
from simulator.paths import local_path, shortened
from simulator.progress import Progress
from simulator.records.manifest import HUMAN, NOT_IMPORTED, Manifest
from simulator.records.parquet import SCHEMAS
from simulator.records.parts import Span
from simulator.records.rows import scheduled_rows
from simulator.records.score_sheets import read_score_sheet
from simulator.tournament.plan import plan
from simulator.tournament.schedule import variant_schedule
from simulator.tournament.tournament import create_run
from simulator.tournament.variants import Variant, resolve_variants
from simulator.words import counted


def import_games(
    file: str | os.PathLike[str],
    config: ConfigSource = None,
    *,
    variant: int | str | None = None,
    out: Out = None,
    progress: bool | Progress = True,
    **keys: Any,
) -> Run:
    """Store a CSV file of people's final scores as a run, as `schokoly import` does.

    Their rules are those of `config` and `keys`, or of the config's `variant`. The other arguments
    are those of `run`. BadInputError names a row that is wrong or unclear, and nothing is written.
    """
    with Session("import", out=out, workers=0, progress=progress) as session:
        loaded = load_config(
            config, Overrides(**keys), default_schedule="self-play", default_bots=["random"]
        )
        played = _played_variant(loaded, variant)
        sheet = read_score_sheet(local_path(file), played.rules)
        # The shuffles are unknown. With this seed they pair with no bots' deals, and a table that
        # is imported twice counts once.
        seed = int.from_bytes(hashlib.sha256(repr(sheet.cells).encode()).digest()[:6])
        games = len(sheet.games)
        stored = Config.checked(
            loaded.model_dump(include={"note", "metrics", "target"})
            | {"title": loaded.title or sheet.title[:200], "games": games, "seed": seed}
            | {"bots": [HUMAN], "schedule": "self-play", "record": "scores"}
        )
        manifest = plan(stored, [played], "import", [range(games)], [HUMAN] * played.rules.players)
        with session.new_folder() as path, create_run(path, manifest, [played]) as writer:
            writer.commit_tables(Span(0, range(games)), {"scores": _scores(manifest, sheet.games)})
            writer.flush()
            manifest.status = "complete"
            writer.save_manifest()
        players = counted(played.rules.players, "player")
        session.progress.say(
            f"Imported {counted(games, 'game')} of {players} into {shortened(path)}"
        )
    return Run(path)


def _played_variant(config: Config, wanted: int | str | None) -> Variant:
    if wanted is None:
        return Variant(0, BASE, base_rules(config), (), {})
    variants = resolve_variants(config)
    found = find_variant(plan(config, variants, "import").variants, wanted)
    return replace(variants[found.variant], number=0, bots=(), swept={})


def _scores(manifest: Manifest, scores_by_game: list[list[int]]) -> pa.Table:
    entry = manifest.variants[0]
    rules, scores = entry.parsed_rules(), np.array(scores_by_game)
    games = variant_schedule(manifest, entry).games(rules, entry, entry.game_ids(entry.deals))
    is_best = scores == scores.max(axis=1, keepdims=True)
    results = is_best / is_best[:, : rules.sides].sum(axis=1, keepdims=True)
    rows: dict[str, Any] = {
        **scheduled_rows(games),
        "score": scores.ravel(),
        "result": results.ravel(),
    }
    constants = {"bot": HUMAN, "lineup": HUMAN, "end": "played", "fit": None}
    for name, value in (constants | dict.fromkeys(NOT_IMPORTED)).items():
        rows[name] = [value] * scores.size
    return pa.table(rows, SCHEMAS["scores"])
