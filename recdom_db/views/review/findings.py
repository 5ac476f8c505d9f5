"""Page one: the decision, and then Mead's questions, answered in plain sentences."""

from collections.abc import Iterator
from enum import Enum, auto

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.review import Review
from recdom_db.model import counts
from recdom_db.model.codes import Verdict
from recdom_db.model.messages import Phrase, listed, plural, say
from recdom_db.views.advice import is_limited, reference_of_all
from recdom_db.views.key import key_sentence
from recdom_db.views.money import limits_sentence
from recdom_db.views.phrases import origin_of
from recdom_db.views.review import decision
from recdom_db.views.review.blocks import Answer, Block
from recdom_db.views.risks import plot_error_sentence
from recdom_db.views.tracking import interaction_sentence, repetition_sentence
from recdom_db.views.verdict import assumption_sentence, evidence_sentences, verdict_sentence


class _Extent(Enum):
    NOWHERE = auto()
    IN_SOME = auto()
    EVERYWHERE = auto()


_CLEAR = {
    (False, _Extent.NOWHERE): say("No gain over {baseline} is certain."),
    (False, _Extent.IN_SOME): say("The average gain over {baseline} is clear in {domains}."),
    (False, _Extent.EVERYWHERE): say("The average gain over {baseline} is clear."),
    (True, _Extent.NOWHERE): say("It is not certain that the advice pays, even on average."),
    (True, _Extent.IN_SOME): say("It is clear that the advice pays on average in {domains}."),
    (True, _Extent.EVERYWHERE): say("It is clear that the advice pays on average."),
}
"""By whether costs are counted."""


def blocks(review: Review) -> Iterator[Block]:
    yield from decision.blocks(review)
    yield _how_many(review)
    yield _repeats(review)
    yield Answer(
        say("Does splitting pay?"), verdict_sentence(review.tracking), list(evidence_sentences(review.tracking))
    )
    yield _certainty(review)


def _how_many(review: Review) -> Answer:
    question = say("How many domains?")
    tracking = review.tracking
    across = review.across
    if review.advice is None:
        return Answer(question, say("Too few sites to tell."))
    division = tracking.decision.division
    rest: list[Phrase | None] = []
    if across.given and division.groups:
        rest.append(say("The groups examined are {origin}.", origin=origin_of(across.given.origin)))
    if len(across.outcomes.seasons) == 1 and across.seasons and len(across.seasons[0].grouping.names) > 1:
        kinds = len(across.seasons[0].grouping.names)
        rest.append(say("In this season the sites showed {kinds} kinds of response.", kinds=kinds))
        if len(division.domains) == 1:
            rest.append(say("Too little of that is expected to return for the advice to differ."))
    rest.append(key_sentence(review.advice.key))
    domains = len(division.domains)
    if division.groups:
        lead = plural("{count} group, as given.", "{count} groups, as given.", domains)
    elif domains == 1:
        lead = say("One. The sites are best given the same advice.")
    elif not division.advice_differs:
        lead = say("One for each of {series} separate series.", series=domains)
    elif tracking.decision.verdict is Verdict.SPLIT:
        lead = say("{domains}, each with its own advice.", domains=counts.domains(domains))
    else:
        lead = say("{domains}, not yet confirmed.", domains=counts.domains(domains))
    return Answer(question, lead, rest)


def _repeats(review: Review) -> Answer:
    question = say("Do differences repeat?")
    tracking = review.tracking
    test = tracking.decision.test
    if len(review.across.outcomes.seasons) < 2:
        return Answer(question, say("Not known yet."), [say("One season cannot show it. A second would.")])
    is_constrained = review.across.given or (review.advice and limits_sentence(review.advice.forecast))
    if is_constrained and review.across.sites_recur and tracking.decision.verdict is not Verdict.SPLIT:
        lead = say("Not so as to change the advice, with these groups or limits.")
    elif test is None or not test.by_season:
        is_new_each_time = not review.across.sites_recur
        lead = say("Not known for any one site, since few or none were sown twice.")
        lead = lead if is_new_each_time else say("Not known yet.")
    elif tracking.decision.is_confirmed:
        lead = say("Yes. The differences came back in held-out seasons.")
    elif tracking.decision.verdict is Verdict.SPLIT:
        lead = say("In part. Enough is expected to come back for the advice to differ, but that is not yet shown.")
    else:
        lead = say("Not enough for the advice to differ.")
    # Each season's clusters are a coarser guide than the forecast, and could seem to gainsay it.
    were_found = any(len(season.grouping.names) > 1 for season in review.across.seasons)
    of_kinds = repetition_sentence(tracking) if were_found and not review.across.sites_recur else None
    return Answer(question, lead, [interaction_sentence(tracking) or of_kinds])


def _certainty(review: Review) -> Answer:
    question = say("How sure is this?")
    advice = review.advice
    precision = _precision(review)
    check = _check(review)
    if advice and advice.panel.relative:
        rest = [
            _unconfirmed(review),
            _ties(advice),
            assumption_sentence(advice.forecast),
            precision,
            plot_error_sentence(advice) or _lacking_errors(review),
            check,
        ]
        return Answer(question, _clear_gains(advice), rest)
    if precision:
        return Answer(question, precision, [_lacking_errors(review), check])
    if lacking := _lacking_errors(review):
        return Answer(question, lacking, [check])
    return Answer(question, check)


def _clear_gains(advice: Advice) -> Phrase:
    """With costs counted, what has to be clear is that the advice pays."""
    changes = [each for each in advice.by_domain if each.domain in advice.changes]
    if not changes and any(is_limited(advice, each) for each in advice.by_domain):
        return say("Nothing else that may be advised is expected to be worth a change.")
    if not changes:
        return say(
            "Nothing is expected to be worth a change from {treatments}.",
            treatments=listed(dict.fromkeys(each.treatment for each in advice.by_domain)),
        )
    clear = [each.domain for each in changes if advice.risks[each.domain].surely_pays]
    if not clear:
        extent = _Extent.NOWHERE
    else:
        extent = _Extent.EVERYWHERE if len(clear) == len(advice.by_domain) else _Extent.IN_SOME
    return _CLEAR[bool(advice.budgets), extent].given(baseline=reference_of_all(advice), domains=listed(clear))


def _unconfirmed(review: Review) -> Phrase | None:
    if review.tracking.decision.division.advice_differs and not review.tracking.decision.is_confirmed:
        return say("That the domains need different advice is not confirmed.")
    return None


def _ties(advice: Advice) -> Phrase | None:
    close = [each.domain for each in advice.by_domain if each.as_good]
    if not close:
        return None
    if len(advice.by_domain) == 1:
        return say("Some other treatments cannot be told from the best.")
    return say("Some other treatments cannot be told from the best in {domains}.", domains=listed(close))


def _precision(review: Review) -> Phrase | None:
    cv = review.anova.typical_cv
    return None if cv is None else say("The typical trial has a CV of {cv:.0%}.", cv=cv / 100)


def _lacking_errors(review: Review) -> Phrase | None:
    is_lacking = review.anova.trials[["ems", "sed"]].isna().all(axis=1)
    if is_lacking.all():
        return say("No trial has an error mean square to be tested against.")
    if is_lacking.any():
        return say("{trials} had no error mean square to be tested against.", trials=counts.trials(is_lacking.sum()))
    return None


def _check(review: Review) -> Phrase:
    if not review.check.suspects:
        return say("The data check found nothing suspect.")
    return plural(
        "The data check has {count} finding, listed with the evidence.",
        "The data check has {count} findings, listed with the evidence.",
        len(review.check.suspects),
    )
