"""What to recommend where, what it earns, and how to place a farm."""
