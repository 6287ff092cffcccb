"""From a table in any container, or a file, to the inputs of a network."""
