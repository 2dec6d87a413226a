"""Races gawky against other engines on the same data, and checks every answer: python -m race [RACE] --help

Each race is a module with `add_arguments(parser)` and `run(args, report)`. A ratio above 1 means that gawky is faster.
"""
