"""A loaded study becomes typed findings: numbers, labels, codes, and what was left out. No database and no wording."""
