"""Stage 5, Compress: makes the selected model small, and rounds it to integers on request."""
