"""Hypothesis strategies for arrays, requests and whole cases."""
