"""Stage 4, Select: trains candidate models and keeps the best."""
