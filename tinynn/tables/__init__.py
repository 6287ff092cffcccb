"""Turns a table, in any container or file, into the inputs of a network."""
