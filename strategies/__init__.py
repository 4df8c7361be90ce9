"""The built-in bots. Each file whose name has no leading underscore is one bot.

Never change random.py, greedy.py or thrifty.py, not even a comment. A bot is identified by the
bytes of its files, and users' leagues anchor their ratings on those three.

The other bots share an evaluation (`_features`, `_house`, `_weights`, `_quick`, `_full`) and the
decisions that follow from it (`_decisions`). The remaining modules are searches, for `mcts` and
`master`.
"""
