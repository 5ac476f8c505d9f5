"""The figures. Each takes tables or a season, and returns a matplotlib Figure."""
