"""Reports and replays before they are drawn, for tests that a whole page would slow down."""

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.runs import Runs
from simulator.report.findings.overview import all_findings
from simulator.report.replay.game import Replay
from simulator.report.report_page import Report


def report_on(*paths, **options):
    return Report(Runs.open(*paths), **options)


def findings_in(path):
    return all_findings(Evidence(Runs.open(path)))


def replay_of(path, game_id):
    return Replay.load(Runs.open(path), game_id)
