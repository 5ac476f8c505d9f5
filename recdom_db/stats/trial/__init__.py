"""One trial at a time: its design, analysis of variance, effects and suspect plots."""
