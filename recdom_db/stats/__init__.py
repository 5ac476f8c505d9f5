"""The statistics, on plain arrays. Nothing here knows of files, databases or printing."""
