"""The steps that describe a spot, or 32 of them, for `previews.py`."""

from simulator.engine.core.state import Table
from simulator.engine.native.compiler import inline
from simulator.engine.preview.borders import find_borders
from simulator.engine.preview.cuts import find_cuts
from simulator.engine.preview.shore_borders import find_shore_borders
from simulator.engine.preview.shores import Shore, look_along
from simulator.engine.preview.sites import Site, look_around


@inline
def survey(site: Site, table: Table, spot: int, every_cut: bool) -> None:
    """Describe an open spot. Without `every_cut`, an area may be left whole if no score changes."""
    look_around(site, table, spot)
    if table.cells[spot]:
        find_cuts(site, table, spot, every_cut | table.rules.ranks_areas)
    if table.rules.contacts_by_piece:
        find_borders(site, table, spot)


@inline
def survey_shore(shore: Shore, table: Table, start: int) -> None:
    """Describe the spots open for laying, from the one of this index on."""
    look_along(shore, table, start)
    if table.rules.contacts_by_piece:
        find_shore_borders(shore, table, start)
