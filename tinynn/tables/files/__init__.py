"""Finds the table in a file, and reads its cells."""
