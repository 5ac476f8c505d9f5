"""Puts checked datasets into the archive."""
