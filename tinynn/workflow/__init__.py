"""What the table commands do: from a CSV file to a model, and from a model to a CSV file."""
