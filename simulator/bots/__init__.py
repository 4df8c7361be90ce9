"""Bots, from what the user writes to the games that they play.

`make.make_bots` is the way in. It uses `find` to read a bot's files into a `BotSource`, and gives
`Bot` objects: plain data that can be sent to a worker, or stored with a run by `copies`. To play,
`supervise` passes them to a child process, where `load` imports their code and `match` seats them.
"""
