"""Stage 2, Split: chooses the validation rows."""
