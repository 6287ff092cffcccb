"""What the target says about columns of many categories, codes and IDs."""
