"""`simulator.run`: play a config's games to the end. `sweep` does the same for each variant."""

import time
from typing import Any

from simulator.analysis.targets import read_targets
from simulator.config.loading import ConfigSource, Overrides, load_config
from simulator.config.model import Config, Schedule
from simulator.experiments.open_run import Run
from simulator.experiments.session import Out, Session
from simulator.progress import Progress
from simulator.records.manifest import FIXED_SIZE_COMMANDS
from simulator.report.decks import DeckSummary, deck_remarks, summarise_decks
from simulator.tournament.estimate import disk_bytes, disk_warning
from simulator.tournament.plan import rounding_notice
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import Variant, pack_objects, resolve_variants
from simulator.words import as_duration, as_rate, counted
from simulator.workers.pool import Workers


def run(
    config: ConfigSource = None,
    *,
    out: Out = None,
    workers: int | Workers | None = None,
    address: str | None = None,
    resume: bool = False,
    progress: bool | Progress = True,
    **keys: Any,
) -> Run:
    """Play a tournament, as `schokoly run` does, and return its records.

    `config` is a TOML file's path or a dict. `keys` are top-level config keys, such as `bots`,
    `games`, `seed` and `rules`, and override it. A bot is what `--bot` takes, a function or a
    class.

    `out` is a new or empty folder, by default under results/. `out=False` uses a folder that is
    deleted when Python exits. With `resume`, `out` is the run to finish or extend.

    `workers` is a number of Ray workers, 0 for none, or a `Workers`. `address` names a running
    Ray cluster.

    Bad input raises BadInputError before any game. After KeyboardInterrupt, the finished games
    are in `out`.
    """
    with Session(
        "run", out=out, workers=workers, address=address, resume=resume, progress=progress
    ) as session:
        return play_config(session, config, Overrides(**keys))


def play_config(session: Session, source: ConfigSource, overrides: Overrides) -> Run:
    """Begin or resume the session's run, and play all its missing games."""
    command, progress = session.command, session.progress
    if session.resume_path:
        tournament = Tournament.resume(
            session.workers,
            session.resume_path,
            source,
            overrides,
            command=command,
            check=read_targets,
        )
    else:
        config, variants = load_variants(command, source, overrides, progress)
        with session.new_folder() as path:
            tournament = Tournament.begin(session.workers, path, config, variants, command=command)
    with session.running(tournament):
        _play_missing(session, tournament)
    return Run(tournament.path, metrics=tournament.config.metrics)


def load_variants(
    command: str, source: ConfigSource, overrides: Overrides, progress: Progress
) -> tuple[Config, list[Variant]]:
    """Load and check the config of a new run. Return it with the variants that `command` plays."""
    base_only = command == "run"
    schedule: Schedule = "round-robin" if base_only else "self-play"
    config = pack_objects(load_config(source, overrides, default_schedule=schedule))
    read_targets(config)  # only `tune` uses them, but a misspelt key is always an error
    variants = resolve_variants(config, base_only=base_only, notify=progress.warn)
    for remark in deck_remarks(decks_of(variants)):
        progress.warn(remark)
    if base_only and (config.sweep or config.variants):
        progress.say("`run` plays the base variant only; `sweep` plays the others too.")
    if command == "sweep" and len(variants) == 1:
        progress.say("No [sweep] or [variants] changes anything, so only the base is played.")
    return config, variants


def decks_of(variants: list[Variant]) -> list[DeckSummary]:
    return summarise_decks((each.name, each.rules.deck, each.deck_remarks) for each in variants)


def _play_missing(session: Session, tournament: Tournament) -> None:
    progress = session.progress
    games = tournament.manifest.games - tournament.games_held
    if not games:
        progress.say(f"{tournament.path} is complete: there is nothing to play.")
        return
    _announce(tournament, games, progress)
    if any(entry.learns for entry in tournament.manifest.variants):
        tournament.prepare()  # so that learning does not count against the rate
    start = time.monotonic()
    session.play(tournament)
    seconds = time.monotonic() - start
    progress.say(f"Played {games:,} games in {as_duration(seconds)} ({as_rate(games / seconds)}).")


def _announce(tournament: Tournament, games: int, progress: Progress) -> None:
    path, manifest = tournament.path, tournament.manifest
    if manifest.command in FIXED_SIZE_COMMANDS and (notice := rounding_notice(manifest)):
        progress.say(notice)
    what = f"{games:,} games" if games == manifest.games else f"the last {games:,} games"
    if len(manifest.variants) > 1:
        unfinished = {span.variant for span in tournament.missing()}
        what += f" of {counted(len(unfinished), 'variant')}"
    progress.say(f"Playing {what} with seed {manifest.seed} into {path}")
    if warning := disk_warning(path, disk_bytes(manifest) * games / manifest.games):
        progress.warn(warning)
