"""Figures and documents. It lays out and draws what `views` gives it, and computes nothing."""
