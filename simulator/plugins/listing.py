"""The rows of `schokoly bots`."""

from simulator.errors import BadInputError
from simulator.plugins.finding import built_in_bots, find_source, installed_bots
from simulator.plugins.guard import ask_about
from simulator.plugins.loading import Description, describe
from simulator.plugins.spec import BotSpec
from simulator.typed_values import as_word

COLUMNS = ["bot", "source", "compiled", "parameters", "summary"]

Row = tuple[str, str, bool, str, str]


def listed(written: str) -> Row:
    """One bot. A parameter shows its default, unless it must be given."""
    spec = BotSpec.parse(written)
    source = find_source(spec.target)
    bot: Description = ask_about(source, describe)
    parameters = ", ".join(
        f"{name}={as_word(bot.defaults[name])}" if name in bot.defaults else name
        for name in bot.parameters
    )
    kind = "built in" if source.built_in else "file" if spec.is_path else "installed"
    return spec.target, kind, bot.compiled, parameters, bot.summary


def listed_by_name() -> tuple[list[Row], list[str]]:
    """Every built-in and installed bot, and a remark on each that is of no use."""
    built_in, installed = built_in_bots(), installed_bots()
    rows = []
    remarks = [
        f"A built-in bot hides the installed {name}; call it {point.module}."
        for name, point in installed.items()
        if name in built_in
    ]
    for name in built_in | dict(sorted(installed.items())):
        try:
            rows.append(listed(name))
        except BadInputError as error:
            remarks.append(f"The bot {name} is broken: {error}")
    return rows, remarks
