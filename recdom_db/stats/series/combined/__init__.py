"""The combined analysis of a series: the textbook descriptions of its interaction, and its trend over the years."""
