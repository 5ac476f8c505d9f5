"""Several seasons together: what repeats, what to expect and what pays."""
