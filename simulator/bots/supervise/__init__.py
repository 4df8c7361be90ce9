"""Running users' code in another process, where it cannot kill, hang or print into the caller.

    the caller (client.py)  <->  the supervisor (supervisor.py)  <->  the bots (bot_process.py)

The supervisor runs no user's code, so it always answers, and it cleans up however the caller ends.
It forks the bot process, which makes that cheap to replace after a crash or a hang.
"""
