"""Whether a run's folder holds the files that it should, and no others."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from simulator.bots.copies import restore_sources
from simulator.errors import BadInputError
from simulator.records.folder import UNREADABLE, RunFolder
from simulator.records.manifest import IDS_PER_VARIANT
from simulator.records.parts import BOTS, EMPTY, RULES, WEIGHTS, Span
from simulator.records.seals import is_intact
from simulator.records.variants import VARIANTS
from simulator.records.weights import from_run
from simulator.tournament.verify.problem import Problem


def file_problems(run: RunFolder) -> Iterator[Problem]:
    for variant, deals in run.missing():
        ids = run.manifest.variants[variant].game_ids(deals)
        detail = (
            f"games {ids[0]} to {ids[-1]}: deals {deals[0]} to {deals[-1]} of variant {variant}"
        )
        yield Problem("missing", None, ids[0], detail)
    expected = {part.span.file_name for part in run.parts} | {EMPTY.file_name}
    for table in run.manifest.tables:
        for path in sorted((run.path / table).glob("*.parquet")):
            if path.name not in expected and not _arriving(run, path):
                yield _extra(run, path)
        empty = run.path / table / EMPTY.file_name
        if empty.is_file() and not is_intact(run.manifest.seed, EMPTY, empty.read_bytes()):
            yield Problem("damaged", f"{table}/{empty.name}", None, "its checksum does not match")
    yield from _variants_problems(run)
    for name in sorted({entry.weights for entry in run.manifest.variants if entry.weights}):
        try:
            from_run(run.path, name)
        except BadInputError as error:
            yield Problem("damaged", WEIGHTS, None, str(error))
    for folder, what in ((BOTS, "bot"), (RULES, "house rule")):
        try:
            restore_sources(run.path / folder, what)
        except BadInputError as error:
            yield Problem("damaged", folder, None, str(error))


def _arriving(run: RunFolder, path: Path) -> bool:
    """Whether this may be a part that a running command has written since the run was opened."""
    span = Span.named(path.name)
    if span is None or run.manifest.status != "running":
        return False
    return any(
        gap.variant == span.variant and span.deals.start in gap.deals for gap in run.missing()
    )


def _extra(run: RunFolder, path: Path) -> Problem:
    """A file that a plain scan of its folder would read, and that is none of the run's parts."""
    name = f"{path.parent.name}/{path.name}"
    try:
        ids = pl.read_parquet(path, columns=["game_id"], glob=False)["game_id"].drop_nulls()
        ids = ids.cast(pl.Int64).unique().sort()
    except UNREADABLE:
        return Problem("stray", name, None, "it is no part of the run, and breaks a plain scan")
    variants = set(ids // IDS_PER_VARIANT)
    for part in (part for part in run.parts if part.variant in variants):
        held = run.manifest.variants[part.variant].game_ids(part.deals)
        if twice := ids.filter(ids.is_between(held[0], held[-1])).to_list():
            detail = f"games {twice[0]} to {twice[-1]} are also in {part.span.file_name}"
            return Problem("doubled", name, twice[0], detail)
    return Problem("stray", name, None, "it is no part of the run, but a plain scan reads it")


def _variants_problems(run: RunFolder) -> Iterator[Problem]:
    try:
        stored = pl.read_parquet(run.path / VARIANTS, glob=False, hive_partitioning=False)
    except FileNotFoundError:
        yield Problem("missing", VARIANTS, None, "there is no such file")
    except UNREADABLE:
        yield Problem("damaged", VARIANTS, None, "it cannot be read")
    else:
        newer = () if run.manifest.house_columns else ("turn_order", "house_rules")
        if not stored.drop(newer, strict=False).equals(run.variants.drop(newer)):
            yield Problem("wrong", VARIANTS, None, "it differs from the variants in run.json")
