"""The rows of `schokoly bots`."""

from simulator.bots.entering import make_bots, plain_bots
from simulator.bots.finding import built_in_bots, installed_bots
from simulator.errors import BadInputError
from simulator.specs import BotSpec
from simulator.typed_values import as_word

COLUMNS = ["bot", "source", "compiled", "parameters", "summary"]

Row = tuple[str, str, bool, str, str]


def listed(written: str) -> Row:
    """One bot. A parameter shows what was given or else its default, if it has one."""
    spec = BotSpec.parse(written)
    (bot,) = make_bots([written]) if spec.parameters else plain_bots([spec])
    about = bot.description
    values = about.defaults | bot.parameters
    parameters = ", ".join(
        f"{name}={as_word(values[name])}" if name in values else name
        for name in dict.fromkeys([*about.parameters, *values])
    )
    kind = "built in" if bot.source.built_in else "file" if spec.is_path else "installed"
    return spec.target, kind, about.compiled, parameters, about.summary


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
