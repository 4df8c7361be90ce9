"""The parts of the engine that the rest of the program calls.

exports, queries, mind  the functions that `simulator.api` gives to compiled bots
guests                  lets one bot, or Python, ask a compiled bot
house_rules             what a house rule sees, and the wrappers that call it
batch, replays          play a batch of games, or replay a recorded one
entries                 the kernels behind `Game` and `View`
encoding, json_lines    a seat's view as arrays for training, or as JSON for programs
"""
