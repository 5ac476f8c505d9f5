"""Domains across seasons, and whether splitting pays."""
