"""Benchmarks. Each measures both sides in one run, taking turns, and reports medians."""
