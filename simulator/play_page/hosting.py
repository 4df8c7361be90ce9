"""From a config to a table that is served until it is interrupted."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from simulator.bots.bot import Bot
from simulator.bots.entering import make_bots
from simulator.bots.guard import prepare_bots, prepare_rules
from simulator.config.model import Config
from simulator.config.overrides import Overrides, Source, load_config
from simulator.errors import BadInputError, unknown
from simulator.experiments.review import MASTER
from simulator.experiments.venue import Out, Venue
from simulator.game.fitting import lesson_of
from simulator.learning.caching import from_cache
from simulator.learning.lessons import is_to_learn
from simulator.play_page.scorebook import Scorebook
from simulator.play_page.server import listen, server_for
from simulator.play_page.sitting import Sitting
from simulator.progress import Progress
from simulator.records.manifest import HUMAN
from simulator.records.weights import Learnt
from simulator.tournament.learning import learn_lessons, taught
from simulator.tournament.plan import learns, seeded
from simulator.tournament.variants import Variant, resolve_variants
from simulator.words import counted, listed

_USUAL_BOT = "casual:level=3"
#: Whatever the deals, so that the rules are learnt once and found in the cache from then on.
_LEARNING_SEED = 0


def host(
    source: Source,
    overrides: Overrides,
    *,
    people: Sequence[int],
    variant: str | None,
    out: Out,
    port: int,
    progress: Progress,
    on_ready: Callable[[str], None],
) -> None:
    """`people` are seats. `on_ready` is given the page's address."""
    with Venue("play", out, 0, None, False, progress) as venue, closing(listen(port)) as listening:
        config = load_config(
            source, overrides, default_schedule="self-play", default_bots=[_USUAL_BOT]
        )
        config, playing, bots = _seated(config, variant, people, "bots" in overrides.keys)
        seating = [bots[s].name if s in bots else HUMAN for s in range(playing.rules.players)]
        with venue.new_folder() as path:
            prepare_rules(playing.rules.house_rules)
            prepare_bots(playing.bots, progress.say)
            learnt = _learnt(venue, config, playing)
            book = Scorebook(path, config, playing, seating, learnt)
            bots = {seat: taught(bot, learnt) for seat, bot in bots.items()}
            sitting = Sitting(playing.rules, bots, taught(make_bots([MASTER])[0], learnt), book)
            server, address = server_for(sitting, listening)
            with closing(book), suppress(KeyboardInterrupt):
                on_ready(address)
                seats = listed(f"seat {seat} is {name}" for seat, name in enumerate(seating))
                progress.say(
                    f"At this table {seats}. Finished games go into {path}. Ctrl-C ends it."
                )
                server.serve_forever()
        kept = f"{counted(book.games, 'game')} saved in {path}."
        progress.say(kept if book.games else "No game was finished, so none is saved.")


def _seated(
    config: Config, name: str | None, people: Sequence[int], all_wanted: bool
) -> tuple[Config, Variant, dict[int, Bot]]:
    """The bots take the free seats in order, from the first again if they are too few."""
    written = list(dict.fromkeys(config.bots))
    once = seeded(config).model_copy(update={"bots": written, "record": "all", "repeats": 1})
    variants = {each.name: each for each in resolve_variants(once, base_only=name is None)}
    numbered = {str(each.number): each for each in variants.values()}
    if not (variant := (numbered | variants).get(name or "0")):
        raise unknown("variant", name, variants)
    players = variant.rules.players
    if wrong := [seat for seat in people if not 0 <= seat < players]:
        raise BadInputError(f"{players} players have the seats 0 to {players - 1}, not {wrong[0]}")
    free = [seat for seat in range(players) if seat not in people]
    if all_wanted and len(config.bots) > len(free):
        raise BadInputError(
            f"there is room for {counted(len(free), 'bot')}, not {len(config.bots)}; "
            "give fewer, or more --players"
        )
    entering = itertools.cycle(variant.bots[written.index(text)] for text in config.bots)
    bots = dict(zip(free, entering, strict=False))
    seated = {bot.name: bot for bot in bots.values()}
    if HUMAN in seated:
        raise BadInputError(f"the people here are named {HUMAN!r}; give that bot another name=")
    return once, replace(variant, number=0, bots=tuple(seated.values())), bots


def _learnt(venue: Venue, config: Config, variant: Variant) -> Learnt | None:
    """Nobody is kept waiting for the sake of the hints alone, unless `learn` is true."""
    lesson = lesson_of(variant.rules)
    if config.learn is True or learns(config, variant):
        return dict(learn_lessons(venue.workers, [lesson], _LEARNING_SEED))[lesson]
    return from_cache(lesson, _LEARNING_SEED) if is_to_learn(config.learn, variant.rules) else None
