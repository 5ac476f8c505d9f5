"""The types that the other layers pass to each other, and the base error."""
