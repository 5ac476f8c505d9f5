"""Suspect data."""
