"""What `schokoly rules` shows."""

from collections.abc import Iterable

import polars as pl

from simulator.config.overrides import Overrides, Source, load_config
from simulator.config.variants import base_rules
from simulator.game.house_rules import HouseRule, shipped_files
from simulator.report.decks import deck_remarks, print_decks, shown_decks
from simulator.report.settings import rule_settings
from simulator.report.tables import Format, print_frame, print_remarks, print_table


def print_rules(source: Source, overrides: Overrides, form: Format) -> None:
    """A config's base variant. No rule is run, and no bot is looked at."""
    overrides.keys["bots"] = ["random"]
    config = load_config(source, overrides, default_schedule="self-play")
    rules = base_rules(config)
    decks = shown_decks([("", rules.deck, config.deck_remarks.get(rules.deck, ()))])
    settings = [(s.name, s.value, s.meaning, ", ".join(s.marks)) for s in rule_settings(rules)]
    tables = {
        "Settings": pl.DataFrame(settings, ["name", "value", "meaning", "note"], orient="row"),
        "House rules in force": _listed(rules.house_rules, "in force"),
        "Shipped house rules": _listed(map(HouseRule.find, shipped_files()), "shipped"),
    }
    if form != "table":
        print_frame(pl.concat(tables.values()), form)
    else:
        own_deck = pl.col("value").str.replace(r'^"\{.*', "below")
        print_table(tables.pop("Settings").with_columns(own_deck), title="Settings")
        print_decks(decks)
        for title, table in tables.items():
            if len(table):
                print()
                print_table(table.select("name", "meaning", parameters="value"), title=title)
    varied = ["These are the base variant's; `sweep --dry-run` shows the others."]
    print_remarks([*deck_remarks(decks), *varied * bool(config.sweep or config.variants)])


def _listed(rules: Iterable[HouseRule], note: str) -> pl.DataFrame:
    rows = [
        (rule.name, rule.label.partition(":")[2], rule.file.summary if rule.file else "", note)
        for rule in rules
    ]
    columns = dict.fromkeys(("name", "value", "meaning", "note"), pl.String)
    return pl.DataFrame(rows, columns, orient="row")
