"""The list, the combined analysis, the trend and the network, as tables, sentences and charts."""
