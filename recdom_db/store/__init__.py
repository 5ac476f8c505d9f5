"""The archive as a database. This is the only package with SQL."""
