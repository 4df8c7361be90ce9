"""Each name means one thing, and a bot's author can look it up."""

import inspect
import pydoc
import re

from simulator import api


def test_help_explains_every_name_of_the_api():
    for name in api.__all__:
        thing = getattr(api, name)
        if not callable(thing) or thing is api.Colour:
            assert re.search(rf"\b{name}\b", api.__doc__), name
            continue
        # A class may inherit a docstring, and a named tuple makes one up.
        own = inspect.cleandoc(vars(thing).get("__doc__") or inspect.unwrap(thing).__doc__ or "")
        assert own.endswith("."), name
        assert own == inspect.getdoc(thing), name
        assert own.splitlines()[0] in pydoc.render_doc(thing), name
