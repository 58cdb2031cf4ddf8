# RUN: %python %s
"""The benchmark's sweep has a row for every op that folds."""

from bench.sweep.families import ops_without_a_row

assert not ops_without_a_row(), f"add {ops_without_a_row()} to test/bench/sweep"
