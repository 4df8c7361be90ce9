"""Every figure and conclusion in a report. `simulator.report` only words and draws them.

`collect.Evidence` measures the runs once. The other files draw conclusions from it.
"""
