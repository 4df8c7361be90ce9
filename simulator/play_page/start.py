"""Sets up a game from a config, and serves its page until Ctrl-C."""

import itertools
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from simulator.bots.bot import Bot
from simulator.bots.make import make_bots
from simulator.bots.supervise.client import prepare_bots, prepare_rules, run_with_rules
from simulator.config.loading import ConfigSource, Overrides, load_config
from simulator.config.model import Config
from simulator.errors import BadInputError, unknown
from simulator.experiments.review import MASTER
from simulator.experiments.session import Out, Session
from simulator.files import write_file
from simulator.learning.known_fits import first_fit
from simulator.play_page.live_game import LiveGame, Recorder
from simulator.play_page.server import create_server, listen
from simulator.progress import Progress
from simulator.records.manifest import HUMAN
from simulator.tournament.fits import with_weights
from simulator.tournament.plan import seeded
from simulator.tournament.variants import Variant, resolve_variants
from simulator.words import counted, listed

_DEFAULT_BOT = "casual:level=3"


def serve(
    source: ConfigSource,
    overrides: Overrides,
    *,
    people: Sequence[int],
    variant_name: str | None,
    out: Out,
    port: int,
    progress: Progress,
    on_ready: Callable[[str], None],
    open_browser: bool,
) -> None:
    """Serve games with people in the seats `people`. `on_ready` is given the page's address."""
    with (
        Session("play", out=out, workers=0, progress=progress) as session,
        closing(listen(port)) as listener,
    ):
        config = load_config(
            source, overrides, default_schedule="self-play", default_bots=[_DEFAULT_BOT]
        )
        # One bot may take several seats, but a run lists it once.
        specs, unique = config.bots, list(dict.fromkeys(config.bots))
        fixed = {"bots": unique, "record": "all", "repeats": 1, "fits": 1}
        config = seeded(config).model_copy(update=fixed)
        variant = _find_variant(config, variant_name)
        by_spec = dict(zip(unique, variant.bots, strict=True))
        players = variant.rules.players
        bots = _seat_bots(
            [by_spec[spec] for spec in specs],
            players,
            people,
            must_all_play="bots" in overrides.keys,
        )
        seated = {bot.name: bot for bot in bots.values()}
        variant = replace(variant, number=0, bots=tuple(seated.values()))
        seating = [bots[seat].name if seat in bots else HUMAN for seat in range(players)]

        with session.new_folder() as path:
            prepare_rules(variant.rules.house_rules)
            prepare_bots(variant.bots, progress.say)
            learn = partial(run_with_rules, variant.rules, first_fit, variant.rules)
            fit = session.workers.run_locally(learn) if config.learn else None
            learnt = fit.weights if fit else None
            recorder = Recorder(path, config, variant, seating, fit)
            game = LiveGame(
                variant.rules,
                bots={seat: with_weights(bot, learnt) for seat, bot in bots.items()},
                hint_bot=with_weights(make_bots([MASTER])[0], learnt),
                recorder=recorder,
            )
            server, address = create_server(game, listener)
            browser = _opened_in_browser(address) if open_browser else nullcontext()
            with closing(recorder), suppress(KeyboardInterrupt), browser:
                on_ready(address)
                seats = listed(f"seat {seat} is {name}" for seat, name in enumerate(seating))
                progress.say(
                    f"At this table {seats}. Finished games go into {path}. Ctrl-C ends it."
                )
                server.serve_forever()
        if recorder.games:
            progress.say(f"{counted(recorder.games, 'game')} saved in {path}.")
        else:
            progress.say("No game was finished, so none is saved.")


@contextmanager
def _opened_in_browser(address: str) -> Iterator[None]:
    """Open the address by way of a private file, since any user can read a command line."""
    # A browser from a snap, as on Ubuntu, sees neither /tmp nor hidden folders.
    parent = Path.home() if (Path.home() / "snap").is_dir() else None
    with tempfile.TemporaryDirectory(prefix="schokoly-play-", dir=parent) as folder:
        page = Path(folder, "play.html")
        write_file(page, f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
        # In a thread, because some browsers block until they are closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield


def _find_variant(config: Config, name: str | None) -> Variant:
    """Return the variant with this name or number, by default the base."""
    by_name = {each.name: each for each in resolve_variants(config, base_only=name is None)}
    by_number = {str(each.number): each for each in by_name.values()}
    if not (variant := (by_number | by_name).get(name or "0")):
        raise unknown("variant", name, by_name)
    return variant


def _seat_bots(
    bots: Sequence[Bot], players: int, people: Sequence[int], *, must_all_play: bool
) -> dict[int, Bot]:
    """Give the free seats to the bots in order, starting again from the first if need be."""
    if wrong := [seat for seat in people if not 0 <= seat < players]:
        raise BadInputError(f"{players} players have the seats 0 to {players - 1}, not {wrong[0]}")
    free = [seat for seat in range(players) if seat not in people]
    if must_all_play and len(bots) > len(free):
        raise BadInputError(
            f"there is room for {counted(len(free), 'bot')}, not {len(bots)}; "
            "give fewer, or more --players"
        )
    by_seat = dict(zip(free, itertools.cycle(bots)))
    if any(bot.name == HUMAN for bot in by_seat.values()):
        raise BadInputError(f"the people here are named {HUMAN!r}; give that bot another name=")
    return by_seat
