"""What is stored of each plot's place in its trial's design, and in the field."""

import math
import re
from collections.abc import Mapping

LABEL_OF_ROLE: Mapping[str, str] = {
    "set": "subtrial",
    "rep": "rep",
    "block": "block",
    "whole_plot": "whole_plot",
    "first_strip": "first_strip",
    "second_strip": "second_strip",
    "sub_plot": "sub_plot",
    "row": "field_row",
    "column": "field_column",
}
"""The stored column for each of a file's."""
LAYOUT = list(LABEL_OF_ROLE.values())
PLACES = ["field_row", "field_column"]
USUAL_LAYOUT = ["rep", "block", "whole_plot"]
"""A frame of plots always has these, and any other only where some plot has such a label."""


def place_number(label: str) -> float:
    """A row or a column as a number: 7, 4.5 (metres), R07 or G. NaN for anything else."""
    if re.fullmatch(r"-?\d{1,9}([.,]\d+)?", label, re.ASCII):
        return float(label.replace(",", "."))
    if numbered := re.fullmatch(r"\D+(\d{1,9})", label, re.ASCII):
        return float(numbered[1])
    if re.fullmatch("[A-Z]{1,2}|[a-z]", label) and label != "NA":
        return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(label.upper())))
    return math.nan
