"""Turns files into checked datasets. Nothing here knows of a database."""
