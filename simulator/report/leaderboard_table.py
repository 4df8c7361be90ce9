from simulator.report.results import LeaderboardView as Show  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.report.results import print_leaderboard as print_leaderboard  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
