"""So many of a thing, as a value for a message."""

from recdom_db.model.messages import Message, plural


def domains(count: int) -> Message:
    return plural("{count} domain", "{count} domains", count)


def experiments(count: int) -> Message:
    return plural("{count} experiment", "{count} experiments", count)


def plots(count: int) -> Message:
    return plural("{count} plot", "{count} plots", count)


def seasons(count: int) -> Message:
    return plural("{count} season", "{count} seasons", count)


def sites(count: int) -> Message:
    return plural("{count} site", "{count} sites", count)


def treatments(count: int) -> Message:
    return plural("{count} treatment", "{count} treatments", count)


def trials(count: int) -> Message:
    return plural("{count} trial", "{count} trials", count)
