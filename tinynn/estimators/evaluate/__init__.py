"""Stage 6, Evaluate: scores the model and calibrates its intervals."""
