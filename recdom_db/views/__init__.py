"""Findings become tables and sentences. Everything that a reader is told of an analysis is worded here."""
