"""Turns an ensemble into one small network."""
