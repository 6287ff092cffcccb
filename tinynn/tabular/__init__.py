"""Tables: reading them, encoding their columns, and the estimators that learn from them."""
