"""Where a run keeps what its bots print and log."""

LOGS = "logs"
#: The file in that folder that holds what they print.
PRINTED = "printed.log"
#: The most that a run keeps, in all.
MAX_LOG_BYTES = 10 * 2**20
