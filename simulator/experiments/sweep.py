"""`simulator.sweep`: play every variant of a config."""

from typing import Any

from simulator.config.loading import ConfigSource, Overrides
from simulator.experiments.open_run import Run
from simulator.experiments.run import play_config
from simulator.experiments.session import Out, Session
from simulator.progress import Progress
from simulator.workers.pool import Workers


def sweep(
    config: ConfigSource = None,
    *,
    out: Out = None,
    workers: int | Workers | None = None,
    address: str | None = None,
    resume: bool = False,
    progress: bool | Progress = True,
    **keys: Any,
) -> Run:
    """Play every variant of a config, as `schokoly sweep` does, and return the records.

    The arguments are those of `run`. With `resume`, a config may add variants or bots to the run in
    `out`, and only the added games are played.
    """
    with Session(
        "sweep", out=out, workers=workers, address=address, resume=resume, progress=progress
    ) as session:
        return play_config(session, config, Overrides(**keys))
