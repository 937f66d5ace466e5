"""The benchmarks behind `prefbandit bench`. `compare` runs a comparison of methods from Python."""

from prefbandit_bench.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
