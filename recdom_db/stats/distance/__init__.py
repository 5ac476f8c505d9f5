"""Distances between profiles, and maps made from them."""
