"""Page one: the questions that a programme review asks, answered in plain sentences."""

from collections.abc import Iterator

from recdom_db.model.wording import count, listing
from recdom_db.report.blocks import Answer, Block
from recdom_db.report.results import Results
from recdom_db.services.advising import NO_ADVICE
from recdom_db.services.clustering import season_sentence
from recdom_db.services.tracking import interaction_sentence, repetition
from recdom_db.services.verdict import ONE_DOMAIN, SPLIT


def blocks(results: Results) -> Iterator[Block]:
    yield _how_many(results)
    yield _repeats(results)
    lead, *rest = filter(None, results.verdict.sentences())
    yield Answer("Does splitting pay?", lead, rest)
    yield _advice(results)
    yield _certainty(results)


def _how_many(results: Results) -> Answer:
    verdict, series = results.verdict, results.series
    domains, given = verdict.domains, series.grouped.given
    origin = [f"The groups examined are {given.origin}."] if given else []
    if verdict.word == ONE_DOMAIN:
        tested = len(series.candidates.names)
        tried = [f"A division into {tested} was tried, and did not hold up in seasons that were held out."] * (
            tested > 1
        )
        return Answer("How many domains?", "One. The sites are best treated alike.", [*origin, *tried])
    if not series.seasons:
        return Answer(
            "How many domains?",
            "Too few sites to tell.",
            ["No season has the three comparable trials that a grouping needs."],
        )
    if len(series.outcomes.seasons) == 1:
        return Answer("How many domains?", season_sentence(series.seasons[0]), origin)
    unplaced = len(set(series.outcomes.sites[domains.labels[series.outcomes.sites] < 0].tolist()))
    nouns = (
        ("lasting domain", "") if verdict.word == SPLIT and series.recurs else ("kind of response", "kinds of response")
    )
    lead = f"{count(len(domains.names), *nouns)}{', not yet confirmed' * (verdict.word != SPLIT)}."
    return Answer(
        "How many domains?", lead, [*origin, f"{count(unplaced, 'site')} could be placed in none." * bool(unplaced)]
    )


def _repeats(results: Results) -> Answer:
    series = results.series
    if len(series.outcomes.seasons) < 2:
        return Answer("Do they repeat?", "Not known yet.", ["One season cannot show it. A second would."])
    rest = [repetition(series), interaction_sentence(results.track["interaction"])]
    if not series.recurs:
        lead = "Few or no sites were sown twice, so only kinds of response can be followed."
    elif results.verdict.word == SPLIT:
        members = results.track["membership"].dropna(subset="domain")
        lead = (
            "Yes. Sites were with their own domain in "
            f"{members['agreeing'].sum() / members['seasons'].sum():.0%} of their seasons."
        )
        lead = "Yes. The groups told sites apart in the seasons tested." if series.fixed else lead
    else:
        lead = (
            "Not dependably enough to advise a site by its past."
            if results.verdict.word == ONE_DOMAIN
            else "Not known yet."
        )
    return Answer("Do they repeat?", lead, rest)


def _advice(results: Results) -> Answer:
    if results.advice is None:
        return Answer("What should be recommended?", NO_ADVICE)
    advice = results.advice
    table = advice.result["advice"]
    sentences = advice.sentences(advice.result.tables)
    shown = min(len(table), advice.MOST_TOLD)
    marks = [
        (results.styles.get(name), sentence) for name, sentence in zip(table["domain"][:shown], sentences, strict=False)
    ]
    provisional = "Provisionally, until the domains are tested:" * (len(table) > 1 and results.verdict.word != SPLIT)
    return Answer(
        "What should be recommended?", provisional, [*sentences[shown:], advice.description.sentence()], marks
    )


def _certainty(results: Results) -> Answer:
    trials, found = results.anova["trials"], results.check["findings"]
    sentences = []
    if results.advice and results.advice.panel.relative:
        table = results.advice.result["advice"]
        clear, close = table["domain"][table["low"] > 0], table["domain"][table["as_good"] != ""]
        where = "" if len(table) == 1 else " in every domain" if len(clear) == len(table) else f" in {listing(clear)}"
        baseline = results.advice.baseline
        sentences.append(
            f"The gain over {baseline} is clear{where}." if len(clear) else f"No gain over {baseline} is certain."
        )
        if len(close):
            sentences.append(
                f"Some other treatments cannot be told from the best{f' in {listing(close)}' * (len(table) > 1)}."
            )
    if trials["cv"].notna().any():
        sentences.append(f"The typical trial has a CV of {trials['cv'].median():.0f}%.")
    if lacking := int(trials["ems"].isna().sum()):
        who = "No trial has an" if lacking == len(trials) else f"{count(lacking, 'trial')} had no"
        sentences.append(f"{who} error mean square to be tested against.")
    suspect = found
    sentences.append(
        f"The data check has {count(len(suspect), 'finding')}, listed with the evidence."
        if len(suspect)
        else "The data check found nothing suspect."
    )
    return Answer("How sure is this?", sentences[0], sentences[1:])
