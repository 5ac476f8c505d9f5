"""Each function draws one kind of chart, and returns a matplotlib Figure."""
