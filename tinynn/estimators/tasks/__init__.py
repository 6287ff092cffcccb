"""What is predicted: the loss, the link from outputs to values, and the scores."""
