"""Recognises the bots and house rules of a run or a league when a later call names them again."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from simulator.bots.find.targets import find_source
from simulator.bots.source import BotSource, originals_changed
from simulator.errors import BadInputError
from simulator.game.rule_files import RuleFile, read_rule_file
from simulator.records.parts import BOTS, RULES
from simulator.specs import RuleSpec, Spec


class Copies(NamedTuple):
    """The copies that a run or a league holds, each by the path of its original."""

    holder: str  # "run" or "league"
    rules: Mapping[str, RuleFile]
    bots: Mapping[str, BotSource] = {}

    def as_stored(self, spec: Spec) -> Spec:
        """Return the spec with the path under which its files are held, wherever they now lie.

        Raises BadInputError if they have been edited, since the copy would play in their place.
        """
        path, is_rule = Path(spec.target), isinstance(spec, RuleSpec)
        held = self.rules if is_rule else self.bots
        namesakes = [target for target in held if Path(target).name == path.name]
        if not (spec.is_path and namesakes and path.exists()):
            return spec
        same = self._same_rules(path, namesakes) if is_rule else self._same_bots(path, namesakes)
        if same:
            return spec if spec.target in same else replace(spec, target=same[0])
        if spec.target in held:
            raise BadInputError(
                f"the {spec.WHAT} {path} has been edited since the {self.holder} began; start a "
                f"new {self.holder}, or go on with the copy in its {RULES if is_rule else BOTS}/: "
                "name that, or leave it out"
            )
        return spec

    def _same_rules(self, path: Path, targets: list[str]) -> list[str]:
        digest = read_rule_file(path).digest
        return [target for target in targets if self.rules[target].digest == digest]

    def _same_bots(self, path: Path, targets: list[str]) -> list[str]:
        if str(path) in targets and not originals_changed(self.bots[str(path)]):
            return [str(path)]
        digest = find_source(str(path)).digest
        return [target for target in targets if self.bots[target].digest == digest]
