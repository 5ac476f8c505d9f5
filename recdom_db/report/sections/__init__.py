"""The review's sections. Each is a function from the Review to its blocks."""
