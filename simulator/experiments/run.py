"""`simulator.run`: play a config's games to the end. `sweep` does the same for each variant."""

import time
from typing import Any

from simulator.config.loading import ConfigSource, Overrides
from simulator.experiments.open_run import Run
from simulator.experiments.session import Out, Session
from simulator.paths import shortened
from simulator.progress import Progress
from simulator.records.manifest import FIXED_SIZE_COMMANDS
from simulator.tournament.plan import disk_bytes, disk_warning, rounding_notice
from simulator.tournament.tournament import Tournament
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
    if path := session.resume_path:
        tournament = session.resume(path, source, overrides)
    else:
        tournament = session.begin(*session.load(source, overrides))
    progress = session.progress
    with session.running(tournament):
        if games := tournament.manifest.games - tournament.games_held:
            _announce(tournament, games, progress)
            tournament.prepare()  # so that compiling and learning do not count against the rate
            start = time.monotonic()
            session.play(tournament)
            seconds = time.monotonic() - start
            progress.say(
                f"Played {games:,} games in {as_duration(seconds)} ({as_rate(games / seconds)})."
            )
        else:
            progress.say(f"{shortened(tournament.path)} is complete: there is nothing to play.")
    return Run(tournament.path, metrics=tournament.config.metrics)


def _announce(tournament: Tournament, games: int, progress: Progress) -> None:
    path, manifest = tournament.path, tournament.manifest
    if manifest.command in FIXED_SIZE_COMMANDS and (notice := rounding_notice(manifest)):
        progress.say(notice)
    what = f"{games:,} games" if games == manifest.games else f"the last {games:,} games"
    if len(manifest.variants) > 1:
        unfinished = {manifest.variants[span.variant].name for span in tournament.missing()}
        what += f" of {counted(len(unfinished), 'variant')}"
    progress.say(f"Playing {what} with seed {manifest.seed} into {shortened(path)}")
    if warning := disk_warning(path, disk_bytes(manifest) * games // manifest.games):
        progress.warn(warning)
