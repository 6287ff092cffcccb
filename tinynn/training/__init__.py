"""How a network learns: its loss, the loop, the optimisers, and an account of the run."""
