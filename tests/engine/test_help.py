"""A bot's author can look up every name of `simulator.api` with `help`."""

import inspect
import pydoc
import re

from simulator import api


def test_help_explains_every_name_of_the_api():
    for name in api.__all__:
        value = getattr(api, name)
        if not callable(value) or value is api.Colour:
            assert re.search(rf"\b{name}\b", api.__doc__), name
            continue
        # A class may inherit a docstring, and a named tuple makes one up.
        own = inspect.cleandoc(vars(value).get("__doc__") or inspect.unwrap(value).__doc__ or "")
        assert own.endswith("."), name
        assert own == inspect.getdoc(value), name
        assert own.splitlines()[0] in pydoc.render_doc(value), name
