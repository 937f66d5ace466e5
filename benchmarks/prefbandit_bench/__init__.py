"""Offline benchmarks: a seeded, resumable task runner, and the suites that run on it."""
