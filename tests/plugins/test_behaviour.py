"""A built-in bot keeps its identity for exactly as long as it keeps its play."""

import pytest

from simulator.plugins.behaviour import SHIPPED, Shipped, signature
from simulator.plugins.finding import built_in_bots, find_source
from simulator.shipped_files import STRATEGIES


@pytest.mark.parametrize("name", built_in_bots())
def test_the_pins_are_those_of_the_shipped_bots(name):
    """After an edit, pin the new text. A new signature is a new identity: be sure of it."""
    source = find_source(name)
    assert SHIPPED[name] == Shipped(source.digest[:16], signature(source.at(STRATEGIES), name))
