"""What people call a variant: its `label`."""

from collections.abc import Mapping, Sequence

from simulator.records.manifest import RuleEntry, VariantEntry


def variant_labels(
    entries: Sequence[VariantEntry], house_rules: Mapping[str, RuleEntry], base: int = 0
) -> list[str]:
    """Return a label for each variant. `house_rules` has each rule's entry, by its version."""
    return [entry.name for entry in entries]
