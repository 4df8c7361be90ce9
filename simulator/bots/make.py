"""Turns bots as the user writes them into `Bot` objects: found, loaded, checked and named."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from simulator.bots.bot import Bot, BotGroup
from simulator.bots.description import check_function_names
from simulator.bots.find.parameter_files import with_inputs, with_known_inputs
from simulator.bots.find.targets import built_in_bots, find_source, loaded_built_ins
from simulator.bots.parameters import strings_in
from simulator.bots.source import IN_MEMORY, BotSource, source_code_files
from simulator.bots.supervise.client import shared_client
from simulator.errors import BadInputError
from simulator.specs import BotSpec
from simulator.typed_values import check_name


def make_bots(
    written: Iterable[str],
    copies: Mapping[str, BotSource] | None = None,
    folder: Path | None = None,
) -> list[Bot]:
    """Find, load and name bots that are written as `--bot` takes them, or raise BadInputError.

    `copies` holds sources, by target, to use in place of the originals. `folder` is the config's,
    in which a file that a parameter names is also looked for.
    """
    specs = [BotSpec.parse(text) for text in written]
    bots: dict[str, Bot] = {}
    for spec, base in zip(specs, base_bots(specs, copies, folder), strict=True):
        _check_functions(base)
        bot = with_parameters(base, spec.parameters)
        name = _checked_name(spec.name or str(BotSpec(base.name, bot.parameters)))
        if name in bots:
            if bot.source.origin == IN_MEMORY:
                example = 'functools.partial(BOT, name="other")'
            else:
                example = repr(str(replace(spec, name="other")))
            raise BadInputError(
                f"two bots are named {name!r}; give one its own name, as in {example}"
            )
        bots[name] = replace(bot, name=name)
    return list(bots.values())


def base_bots(
    specs: list[BotSpec], copies: Mapping[str, BotSource] | None = None, folder: Path | None = None
) -> list[Bot]:
    """Find and load bots as `make_bots` does, but ignore the specs' names and parameters."""
    group = BotGroup(folder, dict(copies or {}))
    if any(spec.target.lower() not in built_in_bots() for spec in specs):
        shared_client.begin(group)
    sources = dict(copies or {})
    for spec in specs:  # find all before loading any, so that a typing error is reported at once
        if spec.target not in sources:
            sources[spec.target] = find_source(spec.target)
    return [_base_bot(sources[spec.target], group) for spec in specs]


def with_parameters(bot: Bot, changes: Mapping[str, Any]) -> Bot:
    """Return the bot with these parameters changed and checked, under the same name."""
    try:
        parameters = bot.parameters | bot.description.convert(changes)
        bot.description.check(parameters)
    except BadInputError as error:
        raise BadInputError(f"bot {bot.name}: {error}") from None
    return with_inputs(_set_parameters(bot, parameters))


def as_recorded(bot: Bot, name: str, parameters: dict[str, Any], identity: str) -> Bot:
    """Return a base bot with the name and the parameters that a run recorded for it.

    The parameters are taken as they stand. The disk is searched for the files that they name only
    if the run's own copies do not give the recorded `identity`.
    """
    bot = with_known_inputs(_set_parameters(replace(bot, name=name), parameters))
    return bot if bot.identity == identity else with_inputs(bot)


def _base_bot(source: BotSource, group: BotGroup) -> Bot:
    description = shared_client.describe(source)
    name = (description.name or source.stem).lower()
    built_ins = loaded_built_ins(source, ())
    return Bot(name, {}, source, description, group, loaded_built_ins=built_ins)


def _check_functions(bot: Bot) -> None:
    """Only a new bot is checked. One that a run or a league already holds plays on as it did."""
    files = bot.source.files
    code = [files[name] for name in source_code_files(files, bot.source.origin)]
    try:
        check_function_names(code, bot.description)
    except BadInputError as error:
        raise BadInputError(f"bot {bot.name}: {error}") from None


def _set_parameters(bot: Bot, parameters: dict[str, Any]) -> Bot:
    built_ins = bot.loaded_built_ins
    if built_ins is not None:  # a parameter may name the bot to load
        built_ins = loaded_built_ins(bot.source, strings_in(parameters))
    return replace(bot, parameters=parameters, loaded_built_ins=built_ins)


def _checked_name(written: str) -> str:
    name = check_name("bot", written)
    if " v " in f" {name} " and name != "v":
        raise BadInputError(
            f"a bot cannot be named {name!r}, since ' v ' joins the names of a lineup; "
            "give it another with name="
        )
    return name
