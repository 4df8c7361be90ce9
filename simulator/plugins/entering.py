"""From bots as the user writes them to bots that are found, loaded, checked and named."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from simulator.errors import BadInputError
from simulator.plugins.bot import Bot
from simulator.plugins.finding import find_source
from simulator.plugins.guard import ask_about
from simulator.plugins.loading import Description, check_parameters, describe
from simulator.plugins.source import IN_MEMORY, BotSource
from simulator.plugins.spec import BotSpec
from simulator.typed_values import check_name, parse_value, plain


def make_bots(written: Iterable[str], copies: Mapping[str, BotSource] | None = None) -> list[Bot]:
    """Find, load and name bots written as `--bot` takes them.

    `copies` are played in place of the originals, by target.
    """
    specs = [BotSpec.parse(text) for text in written]
    sources = dict(copies or {})
    for spec in specs:  # all found before any is loaded, so that a slip is reported at once
        sources[spec.target] = sources.get(spec.target) or find_source(spec.target)
    bots: dict[str, Bot] = {}
    for spec in specs:
        bot = _make_bot(spec, sources[spec.target])
        if bots.setdefault(bot.name, bot) is not bot:
            example = repr(str(replace(spec, name="other")))
            if bot.source.origin == IN_MEMORY:
                example = 'functools.partial(BOT, name="other")'
            raise BadInputError(
                f"two bots are named {bot.name!r}; give one its own name, as in {example}"
            )
    return list(bots.values())


def with_parameters(bot: Bot, changes: Mapping[str, Any]) -> Bot:
    """The bot with these parameters changed and checked, under the same name."""
    parameters = dict(bot.parameters)
    for written, value in changes.items():
        key = bot.parameter_name(written)
        parameters[key] = _like(bot.description.defaults.get(key), key, value)
    try:
        ask_about(bot.source, check_parameters, parameters)
    except BadInputError as error:
        raise BadInputError(f"bot {bot.name}: {error}") from None
    return replace(bot, parameters=parameters)


def _make_bot(spec: BotSpec, source: BotSource) -> Bot:
    description: Description = ask_about(source, describe)
    own_name = (description.name or source.stem).lower()
    bot = with_parameters(Bot(own_name, {}, source, description), spec.parameters)
    name = check_name("bot", spec.name or str(BotSpec(own_name, bot.parameters)))
    if " v " in f" {name} " and name != "v":
        raise BadInputError(
            f"a bot cannot be named {name!r}, since ' v ' joins the names of a lineup; "
            "give it another with name="
        )
    return replace(bot, name=name)


def _like(default: object, key: str, value: Any) -> Any:
    """Read "4" and 1e3 as the whole numbers that a parameter's default shows they are."""
    if isinstance(value, str) and isinstance(default, int | float):
        value = plain(key, parse_value(value))
    if type(default) is int and isinstance(value, float) and value.is_integer():
        return int(value)
    return value
