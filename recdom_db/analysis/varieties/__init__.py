"""The annual review of a series: the list, the combined analysis, the trend, and the worth of the network."""
