"""From bots as the user writes them to bots that are found, loaded, checked and named."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from simulator.bots.bot import Bot, Occasion
from simulator.bots.finding import built_in_bots, find_source
from simulator.bots.guard import ask_about, begin_occasion, try_named_files
from simulator.bots.loading import Description, check_parameters, describe
from simulator.bots.mentions import mentions_in
from simulator.bots.named_files import looks_like_a_path, read_named, target_of, texts_in
from simulator.bots.source import IN_MEMORY, BotSource
from simulator.errors import BadInputError
from simulator.specs import BotSpec
from simulator.typed_values import check_name


def make_bots(
    written: Iterable[str],
    copies: Mapping[str, BotSource] | None = None,
    folder: Path | None = None,
) -> list[Bot]:
    """Find, load and name bots written as `--bot` takes them.

    `copies` are played in place of the originals, by target. A file that a parameter names is also
    looked for in `folder`, the config's.
    """
    specs = [BotSpec.parse(text) for text in written]
    bots: dict[str, Bot] = {}
    for spec, plain in zip(specs, plain_bots(specs, copies, folder), strict=True):
        bot = _as_specified(plain, spec)
        if bots.setdefault(bot.name, bot) is not bot:
            example = repr(str(replace(spec, name="other")))
            if bot.source.origin == IN_MEMORY:
                example = 'functools.partial(BOT, name="other")'
            raise BadInputError(
                f"two bots are named {bot.name!r}; give one its own name, as in {example}"
            )
    return list(bots.values())


def plain_bots(
    specs: list[BotSpec], copies: Mapping[str, BotSource] | None = None, folder: Path | None = None
) -> list[Bot]:
    """The bots under their own names, with no parameters yet."""
    occasion = Occasion(folder, dict(copies or {}))
    if any(spec.target.lower() not in built_in_bots() for spec in specs):
        begin_occasion(occasion)
    sources = dict(copies or {})
    for spec in specs:  # all found before any is loaded, so that a slip is reported at once
        sources[spec.target] = sources.get(spec.target) or find_source(spec.target)
    bots = []
    for source in (sources[spec.target] for spec in specs):
        description: Description = ask_about(source, describe)
        name = (description.name or source.stem).lower()
        built_in = map(find_source, built_in_bots() if mentions_in(source) else ())
        built_ins = {each.stem: each.digest for each in built_in}
        bots.append(Bot(name, {}, source, description, {}, occasion, built_ins=built_ins))
    return bots


def with_parameters(bot: Bot, changes: Mapping[str, Any]) -> Bot:
    """The bot with these parameters changed and checked, under the same name."""
    try:
        parameters = bot.parameters | bot.description.as_meant(changes)
        ask_about(bot.source, check_parameters, parameters)
    except BadInputError as error:
        raise BadInputError(f"bot {bot.name}: {error}") from None
    return _with_named_files(replace(bot, parameters=parameters))


def as_recorded(bot: Bot, name: str, parameters: dict[str, Any], identity: str) -> Bot:
    """A plain bot as a run has it: its parameters are not read anew, as that may have changed.

    It is given the files that make its identity that one, if there are such.
    """
    bot = replace(bot, name=name, parameters=parameters)
    for candidate in (_with_known_files(bot), bot):  # version 0.1.0 kept no such files
        if candidate.identity == identity:
            return candidate
    return _with_named_files(bot)


def _with_named_files(bot: Bot) -> Bot:
    """The bot with the files that its parameters name. Each is read once on an occasion."""
    occasion, found = bot.occasion, {}
    for text in texts_in(bot.parameters):
        if (target := target_of(bot.source, text)) not in occasion.files:
            occasion.files[target] = None
            if named := read_named(bot.source, text, occasion.folder):
                found[text] = named
    known = _with_known_files(bot).named
    paths = {text: named for text, named in found.items() if looks_like_a_path(text)}
    # A word that is no path may end the game when it is replaced, so each is tried by itself.
    for judged in filter(None, [paths, *({t: found[t]} for t in found if t not in paths)]):
        fit = try_named_files(replace(bot, named={**known, **paths, **judged}))
        occasion.files |= {named.target: named for text, named in judged.items() if text in fit}
    return _with_known_files(bot)


def _with_known_files(bot: Bot) -> Bot:
    known = {t: bot.occasion.files.get(target_of(bot.source, t)) for t in texts_in(bot.parameters)}
    return replace(bot, named={text: named for text, named in known.items() if named})


def _as_specified(plain: Bot, spec: BotSpec) -> Bot:
    bot = with_parameters(plain, spec.parameters)
    name = check_name("bot", spec.name or str(BotSpec(plain.name, bot.parameters)))
    if " v " in f" {name} " and name != "v":
        raise BadInputError(
            f"a bot cannot be named {name!r}, since ' v ' joins the names of a lineup; "
            "give it another with name="
        )
    return replace(bot, name=name)
