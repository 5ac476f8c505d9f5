"""Page one: the questions that a programme review asks, answered in plain sentences."""

from collections.abc import Iterator

import numpy as np

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.review import Review
from recdom_db.model import counts
from recdom_db.model.codes import Verdict
from recdom_db.model.messages import Phrase, listed, plural, say
from recdom_db.model.refusals import Why
from recdom_db.views.advice import baseline, domain_sentences, general_sentences
from recdom_db.views.domains import season_sentence
from recdom_db.views.key import key_sentence
from recdom_db.views.phrases import origin_of
from recdom_db.views.refusals import SENTENCES
from recdom_db.views.review.blocks import Answer, Block
from recdom_db.views.tracking import interaction_sentence, repetition_sentence
from recdom_db.views.verdict import evidence_sentences, verdict_sentence


def blocks(review: Review) -> Iterator[Block]:
    yield _how_many(review)
    yield _repeats(review)
    yield Answer(
        say("Does splitting pay?"), verdict_sentence(review.tracking), list(evidence_sentences(review.tracking))
    )
    yield _advice(review)
    yield _certainty(review)


def _how_many(review: Review) -> Answer:
    question = say("How many domains?")
    test = review.tracking.test
    across = review.across
    given = across.groups.given
    rest = [say("The groups examined are {origin}.", origin=origin_of(given.origin))] if given else []
    if test.verdict is Verdict.ONE_DOMAIN:
        if (tried := len(across.candidates.names)) > 1:
            rest.append(
                say(
                    "A division into {domains} was tried, and did not hold up in seasons that were held out.",
                    domains=tried,
                )
            )
        return Answer(question, say("One. The sites are best treated alike."), rest)
    if not across.seasons:
        why = say("No season has the three comparable trials that a grouping needs.")
        return Answer(question, say("Too few sites to tell."), [why])
    if len(across.outcomes.seasons) == 1:
        return Answer(question, season_sentence(across.seasons[0]), rest)
    if unplaced := np.count_nonzero(test.domains.labels[np.unique(across.outcomes.sites)] < 0):
        rest.append(plural("{count} site could be placed in none.", "{count} sites could be placed in none.", unplaced))
    domains = len(test.domains.names)
    if test.verdict is not Verdict.SPLIT:
        lead = plural(
            "{count} kind of response, not yet confirmed.", "{count} kinds of response, not yet confirmed.", domains
        )
    elif across.sites_recur:
        lead = plural("{count} lasting domain.", "{count} lasting domains.", domains)
    else:
        lead = plural("{count} kind of response.", "{count} kinds of response.", domains)
    return Answer(question, lead, rest)


def _repeats(review: Review) -> Answer:
    question = say("Do they repeat?")
    tracking = review.tracking
    if len(review.across.outcomes.seasons) < 2:
        return Answer(question, say("Not known yet."), [say("One season cannot show it. A second would.")])
    if not review.across.sites_recur:
        lead = say("Few or no sites were sown twice, so only kinds of response can be followed.")
    elif tracking.test.verdict is Verdict.ONE_DOMAIN:
        lead = say("Not dependably enough to advise a site by its past.")
    elif tracking.test.verdict is Verdict.UNTESTED:
        lead = say("Not known yet.")
    elif review.across.fixed:
        lead = say("Yes. The groups told sites apart in the seasons tested.")
    else:
        members = tracking.membership.dropna(subset="domain")
        share = members["agreeing"].sum() / members["seasons"].sum()
        lead = say("Yes. Sites were with their own domain in {share:.0%} of their seasons.", share=share)
    return Answer(question, lead, [repetition_sentence(tracking), interaction_sentence(tracking)])


def _advice(review: Review) -> Answer:
    question = say("What should be recommended?")
    advice = review.advice
    if advice is None:
        return Answer(question, SENTENCES[Why.NO_ADVICE])
    is_provisional = len(advice.by_domain) > 1 and review.tracking.test.verdict is not Verdict.SPLIT
    lead = say("Provisionally, until the domains are tested:") if is_provisional else None
    return Answer(question, lead, [*general_sentences(advice), key_sentence(advice.key)], domain_sentences(advice))


def _certainty(review: Review) -> Answer:
    question = say("How sure is this?")
    advice = review.advice
    precision = _precision(review)
    check = _check(review)
    if advice and advice.panel.relative:
        return Answer(question, _clear_gains(advice), [_ties(advice), precision, _lacking_errors(review), check])
    if precision:
        return Answer(question, precision, [_lacking_errors(review), check])
    if lacking := _lacking_errors(review):
        return Answer(question, lacking, [check])
    return Answer(question, check)


def _clear_gains(advice: Advice) -> Phrase:
    clear = [each.domain for each in advice.by_domain if each.low > 0]
    if not clear:
        sentence = say("No gain over {baseline} is certain.")
    elif len(advice.by_domain) == 1:
        sentence = say("The gain over {baseline} is clear.")
    elif len(clear) == len(advice.by_domain):
        sentence = say("The gain over {baseline} is clear in every domain.")
    else:
        sentence = say("The gain over {baseline} is clear in {domains}.")
    return sentence.given(baseline=baseline(advice), domains=listed(clear))


def _ties(advice: Advice) -> Phrase | None:
    close = [each.domain for each in advice.by_domain if each.as_good]
    if not close:
        return None
    if len(advice.by_domain) == 1:
        return say("Some other treatments cannot be told from the best.")
    return say("Some other treatments cannot be told from the best in {domains}.", domains=listed(close))


def _precision(review: Review) -> Phrase | None:
    cv = review.anova.trials["cv"].dropna()
    return say("The typical trial has a CV of {cv:.0%}.", cv=cv.median() / 100) if len(cv) else None


def _lacking_errors(review: Review) -> Phrase | None:
    is_lacking = review.anova.trials["ems"].isna()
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
