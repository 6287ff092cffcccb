"""Stage 1, Type: reads each column as numbers, dates or categories."""
