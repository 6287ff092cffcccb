"""The plain values that one stage of a fit hands to the next."""
