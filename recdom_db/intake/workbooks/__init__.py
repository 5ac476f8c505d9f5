"""Reads workbooks as their sheets would be saved as CSV, though with every digit. There is a module for each format."""
