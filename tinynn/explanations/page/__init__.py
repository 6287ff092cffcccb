"""Writes an explanation as one page, for a reader who is not a specialist. It has no script."""
