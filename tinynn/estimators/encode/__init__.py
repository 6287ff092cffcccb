"""Stage 3, Encode: turns the columns into the features that models learn from."""
