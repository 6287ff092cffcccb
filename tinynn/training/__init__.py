"""How a network learns: its loss, the loop, the optimisers, and the run's diagnosis."""
