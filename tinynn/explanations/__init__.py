"""Explains a model: which columns matter, how each one acts, and why a row got its prediction."""
