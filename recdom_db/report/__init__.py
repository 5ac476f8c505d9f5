"""The programme review: figures, sections and the document."""
