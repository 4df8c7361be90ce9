"""The parts of `tune`, which `experiments.tune` puts together.

With `--trials`, `trials` plays the variants that `proposals` suggests, and picks the finalists.
`race` ranks those, or else the whole grid. `result` words the outcome, and `winner` saves it.
"""
