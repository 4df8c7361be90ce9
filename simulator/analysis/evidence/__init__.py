"""Every figure and conclusion in a report. `simulator.report` only words and draws them.

`collect.Evidence` measures the runs once. `fairness`, `bots` and `play` draw conclusions from it.
"""
