"""The steps from a file's bytes to typed columns, which tabular/reader.py puts together."""
