"""Fillers: treatments that only fill the field. They are analysed with their trials, and are no candidates."""

import re

FILLER_MARK = "is_filler"
"""The treatment attribute that holds the mark. Where a treatment has none, its name decides."""
MARK_VALUES = {True: "yes", False: "no"}

FILLER_WORDS = "fill(?:ers?)?|borders?|guards?|buffers?|relleno|bordura|remplissage|bordure|enchimento|bordadura"
"""A pattern, in English, Spanish, French and Portuguese."""
_NAME = re.compile(rf"(?:{FILLER_WORDS})(?:[ _-]?(?:plot|row|entry)s?)?(?:[ _.#-]*\d+|[ _-][a-z])?", re.IGNORECASE)


def is_named_filler(treatment: str) -> bool:
    """FILL, Filler 2, Guard row and "FILLER / N 60" are; Fillmore and Border Gold are not."""
    return any(_NAME.fullmatch(level) for level in treatment.split(" / "))
