"""One writer per format, and the cell formatter that they share."""
