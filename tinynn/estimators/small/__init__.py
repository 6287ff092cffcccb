"""Models for a chip: within a budget of bytes, and in integers."""
