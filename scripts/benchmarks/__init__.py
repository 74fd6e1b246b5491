"""Benchmarks. Each measures both sides of its comparison in one run."""
