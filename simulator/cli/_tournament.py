"""What `run` and `sweep` share: begin or resume, play, and tell the user how it went."""

import shlex
import time
from pathlib import Path
from typing import Literal, get_args

from simulator.cli._play_options import PlayOptions
from simulator.cli._progress import as_rate, progress_bar
from simulator.cli._session import notify, out_folder
from simulator.config import Config, Variant, load_config, resolve_variants
from simulator.errors import BadInputError, SchokolyError
from simulator.records.writer import check_unused
from simulator.report.tables import Format
from simulator.tournament.estimate import as_duration, disk_bytes, disk_warning
from simulator.tournament.forfeits import BrokenBotError, forfeit_summary
from simulator.tournament.plan import rounding_notice
from simulator.tournament.tournament import Tournament
from simulator.workers.pool import Workers

CommandName = Literal["run", "sweep"]


def play(
    pool: Workers, command: CommandName, config_path: Path | None, options: PlayOptions
) -> Tournament:
    """Play a new run to its end, or with --resume an old one."""
    if options.resume:
        if options.out is None:
            raise BadInputError("--resume needs --out, the folder of the run to finish")
        path = options.out.expanduser()
        return _finish(Tournament.resume(pool, path, config_path, options.overrides()), options)
    if options.out is not None:
        check_unused(options.out.expanduser())  # before the wait for the bots to load
    config, variants = read_variants(command, config_path, options)
    with out_folder(options, command) as path:
        tournament = Tournament.begin(pool, path, config, variants, command=command)
    return _finish(tournament, options)


def read_variants(
    command: CommandName, path: Path | None, options: PlayOptions
) -> tuple[Config, list[Variant]]:
    sweeping = command == "sweep"
    schedule: Literal["self-play", "round-robin"] = "self-play" if sweeping else "round-robin"
    config = load_config(path, options.overrides(), default_schedule=schedule)
    if config.target != Config.model_fields["target"].default:
        from simulator.experiments.targets import read_targets

        read_targets(config)  # only `tune` uses them, but a misspelt key is never ignored
    variants = resolve_variants(config, base_only=not sweeping, notify=notify)
    if not sweeping and (config.sweep or config.variants):
        notify("`run` plays the base variant only; `schokoly sweep` plays the others too.")
    if sweeping and len(variants) == 1:
        notify("No [sweep] or [variants] changes anything, so only the base is played.")
    return config, variants


def print_results(tournament: Tournament, form: Format) -> None:
    """The table of the command that began the run, whichever command finished it."""
    if tournament.manifest.command in ("sweep", "tune"):
        from simulator.report.balance_table import print_balance

        print_balance(tournament.path, form)
    else:
        from simulator.report.leaderboard_table import print_leaderboard

        print_leaderboard([tournament.path], form)


def _finish(tournament: Tournament, options: PlayOptions) -> Tournament:
    path, manifest = tournament.path, tournament.manifest
    before, began = tournament.games_held, time.monotonic()
    try:
        with tournament, progress_bar() as on_progress:
            _announce(tournament)
            tournament.play(on_progress=on_progress)
    except KeyboardInterrupt:
        notify(f"Interrupted, with {tournament.games_held:,} of {manifest.games:,} games kept.")
        notify(f"To go on: {_resume_command(tournament, options)}")
        raise
    except BrokenBotError:
        tell_forfeits(path)
        raise
    except SchokolyError as error:
        command = _resume_command(tournament, options)
        raise SchokolyError(f"{error}. Finished games are kept; to go on: {command}") from None
    if played := manifest.games - before:
        seconds = time.monotonic() - began
        notify(f"Played {played:,} games in {as_duration(seconds)} ({as_rate(played / seconds)}).")
    tell_forfeits(path)
    return tournament


def _announce(tournament: Tournament) -> None:
    path, manifest = tournament.path, tournament.manifest
    left = manifest.games - tournament.games_held
    if not left:
        notify(f"{path} is complete: there is nothing to play.")
        return
    if manifest.command in get_args(CommandName) and (notice := rounding_notice(manifest)):
        notify(notice)
    games = f"{left:,} games" if left == manifest.games else f"the last {left:,} games"
    variants = f" of {len(manifest.variants):,} variants" * (len(manifest.variants) > 1)
    notify(f"Playing {games}{variants} with seed {manifest.seed} into {path}")
    if warning := disk_warning(path, disk_bytes(manifest) * left / manifest.games):
        notify(warning)


def tell_forfeits(path: Path) -> None:
    for line in forfeit_summary(path):
        notify(line)


def _resume_command(tournament: Tournament, options: PlayOptions) -> str:
    command = "sweep" if tournament.manifest.command == "sweep" else "run"
    words = ["schokoly", command, "--resume", "--out", str(tournament.path)]
    for option, value in (("--workers", options.workers), ("--address", options.address)):
        if value is not None:
            words += [option, str(value)]
    return shlex.join(words)
