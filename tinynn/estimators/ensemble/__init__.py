"""solver="adam": several networks, each validated on its own share of the rows."""
