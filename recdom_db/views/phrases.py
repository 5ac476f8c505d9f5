"""The things that sentences name: labels, amounts, and where groups came from."""

from collections.abc import Sequence

from recdom_db.analysis.omissions import Origin, OriginKind
from recdom_db.model import counts
from recdom_db.model.choices import Basis
from recdom_db.model.codes import Unit
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import MOST_LISTED, Message, Number, Phrase, decimals_for, listed, plural, say

LEAST_CHANCE = 0.01
"""No forecast is sure enough to say 0% or 100%."""
_BASES = {
    Basis.RESPONSE: say("their response to the treatments"),
    Basis.MEANS: say("their treatment means"),
    Basis.EFFECTS: say("their factorial effects"),
    Basis.CONTRASTS: say("the chosen contrasts"),
    Basis.ATTRIBUTES: say("their attributes"),
}
_ORIGINS = {
    OriginKind.LISTED: say("your groups"),
    OriginKind.ALL: say("one group of all sites"),
    OriginKind.FILE: say("the groups in {name}"),
    OriginKind.SAVED: say('the saved analysis "{name}"'),
    OriginKind.ATTRIBUTE: say("the groups by {name}"),
    OriginKind.SURVEY: say("the groups found from the sites' attributes"),
}


def basis_of(basis: Basis) -> Message:
    return _BASES[basis]


def origin_of(origin: Origin) -> Message:
    return _ORIGINS[origin.kind].given(name=origin.name)


def counted(unit: Unit, count: int) -> Message:
    return {
        Unit.SITE: counts.sites(count),
        Unit.TREATMENT: counts.treatments(count),
        Unit.ATTRIBUTE: plural("{count} attribute", "{count} attributes", count),
        Unit.EFFECT: plural("{count} effect", "{count} effects", count),
        Unit.CONTRAST: plural("{count} contrast", "{count} contrasts", count),
    }[unit]


def called(unit: Unit, labels: Sequence[str], most: int = MOST_LISTED) -> Phrase:
    """The labels in a list. Sites and treatments that are bare numbers would be taken for amounts without a noun."""
    names = listed(labels, most)
    if not all(label.replace(".", "").isdigit() for label in labels):
        return names
    return {
        Unit.SITE: plural("site {names}", "sites {names}", len(labels), names=names),
        Unit.TREATMENT: plural("treatment {names}", "treatments {names}", len(labels), names=names),
    }.get(unit, names)


def treatment(label: str) -> Phrase:
    return called(Unit.TREATMENT, [label])


def labelled(label: object, text: object) -> Phrase:
    return say("{label}: {text}", label=label, text=text)


def baseline(checks: Sequence[str]) -> Phrase:
    if len(checks) > 1:
        return say("the mean of {checks}", checks=listed(checks))
    return treatment(checks[0]) if checks else say("the average treatment")


def chance(share: float) -> Phrase:
    if share < LEAST_CHANCE:
        return say("under {share:.0%}", share=LEAST_CHANCE)
    if share > 1 - LEAST_CHANCE:
        return say("over {share:.0%}", share=1 - LEAST_CHANCE)
    return say("{share:.0%}", share=share)


def quantity(value: float, unit: str) -> Phrase:
    number = Number(value, decimals_for(value, 2))
    return say("{number} {unit}", number=number, unit=unit) if unit else number


def interval(value: float, low: float, high: float, unit: str) -> dict[str, Phrase]:
    """The values {gain}, {low} and {high} of a sentence, all to the decimals that the interval deserves."""
    decimals = decimals_for(high - low, 2)
    gain = Number(value, decimals)
    return {
        "gain": say("{number} {unit}", number=gain, unit=unit) if unit else gain,
        "low": Number(low, decimals),
        "high": Number(high, decimals),
    }


def span(seasons: Sequence[str]) -> Phrase:
    if len(seasons) > 2:
        return say("{first} to {last}", first=seasons[0], last=seasons[-1])
    return listed(filter(None, seasons))


def domain_name(name: str) -> Phrase | str:
    return say("all") if name == EVERYWHERE else name


def season_name(label: str) -> Phrase | str:
    return label or say("the season")
