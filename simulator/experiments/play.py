"""Play a config to its end: its base variant, or all of them."""

import time
from typing import Any

from simulator.analysis.targets import read_targets
from simulator.config.model import Config
from simulator.config.overrides import Overrides, Source, load_config
from simulator.experiments.run import Run
from simulator.experiments.venue import Out, Venue
from simulator.progress import Progress, as_duration, as_rate
from simulator.report.decks import ShownDeck, deck_remarks, shown_decks
from simulator.tournament.estimate import disk_bytes, disk_warning
from simulator.tournament.plan import PLANNED, rounding_notice
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import Variant, pack_objects, resolve_variants
from simulator.workers.pool import Workers


def run(
    config: Source = None,
    *,
    out: Out = None,
    workers: int | Workers | None = None,
    address: str | None = None,
    resume: bool = False,
    progress: bool | Progress = True,
    **keys: Any,
) -> Run:
    """Play a tournament, as `schokoly run` does, and open its records.

    `config` is a TOML file's path or a dict. `keys` are its top-level keys, such as `bots`,
    `games`, `seed` and `rules`, and override it. A bot is as for `--bot`, a function or a class.

    `out` is a new or empty folder: by default one under results/, and with False one that is
    deleted when Python exits. With `resume`, it is the run to finish or extend. `workers` is a
    number of Ray workers, 0 for none, or a `Workers`; `address` is that of a running cluster.

    Raises BadInputError before any game. After KeyboardInterrupt, finished games are in `out`.
    """
    with Venue("run", out, workers, address, resume, progress) as venue:
        return _play(venue, config, Overrides(**keys))


def sweep(
    config: Source = None,
    *,
    out: Out = None,
    workers: int | Workers | None = None,
    address: str | None = None,
    resume: bool = False,
    progress: bool | Progress = True,
    **keys: Any,
) -> Run:
    """Play every variant of a config, as `schokoly sweep` does. The arguments are `run`'s.

    With `resume`, a config that adds variants to the run in `out` plays only those.
    """
    with Venue("sweep", out, workers, address, resume, progress) as venue:
        return _play(venue, config, Overrides(**keys))


def read_variants(
    command: str, source: Source, overrides: Overrides, progress: Progress
) -> tuple[Config, list[Variant]]:
    """The config of a new run, checked in full, and the variants that `command` plays."""
    sweeping = command != "run"
    config = pack_objects(
        load_config(source, overrides, default_schedule="self-play" if sweeping else "round-robin")
    )
    read_targets(config)  # only `tune` uses them, but a misspelt key is never ignored
    variants = resolve_variants(config, base_only=not sweeping, notify=progress.warn)
    for remark in deck_remarks(decks_of(variants)):
        progress.warn(remark)
    if not sweeping and (config.sweep or config.variants):
        progress.say("`run` plays the base variant only; `sweep` plays the others too.")
    if command == "sweep" and len(variants) == 1:
        progress.say("No [sweep] or [variants] changes anything, so only the base is played.")
    return config, variants


def decks_of(variants: list[Variant]) -> list[ShownDeck]:
    return shown_decks((each.name, each.rules.deck, each.deck_remarks) for each in variants)


def _play(venue: Venue, source: Source, overrides: Overrides) -> Run:
    command, progress = venue.command, venue.progress
    if venue.resumed:
        tournament = Tournament.resume(
            venue.workers, venue.resumed, source, overrides, command=command, check=read_targets
        )
    else:
        config, variants = read_variants(command, source, overrides, progress)
        with venue.new_folder() as path:
            tournament = Tournament.begin(venue.workers, path, config, variants, command=command)
    left, began = tournament.manifest.games - tournament.games_held, time.monotonic()
    with venue.hosting(tournament):
        if left:
            _announce(tournament, left, progress)
            if any(entry.learns for entry in tournament.manifest.variants):
                tournament.prepare()
                began = time.monotonic()
            venue.play(tournament)
            spent = time.monotonic() - began
            progress.say(
                f"Played {left:,} games in {as_duration(spent)} ({as_rate(left / spent)})."
            )
        else:
            progress.say(f"{tournament.path} is complete: there is nothing to play.")
    return Run(tournament.path, metrics=tournament.config.metrics)


def _announce(tournament: Tournament, left: int, progress: Progress) -> None:
    path, manifest = tournament.path, tournament.manifest
    if manifest.command in PLANNED and (notice := rounding_notice(manifest)):
        progress.say(notice)
    games = f"{left:,} games" if left == manifest.games else f"the last {left:,} games"
    count = len({span.variant for span in tournament.missing()})
    variants = f" of {count:,} variant{'s' * (count > 1)}" * (len(manifest.variants) > 1)
    progress.say(f"Playing {games}{variants} with seed {manifest.seed} into {path}")
    if warning := disk_warning(path, disk_bytes(manifest) * left / manifest.games):
        progress.warn(warning)
