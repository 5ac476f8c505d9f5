"""The same advice, as it turns out for those who are given it: farms that a key places, and one trial's host."""

from dataclasses import replace

import numpy as np

from recdom_db.analysis.advice.outlooks import Outlook
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.risks import Risk


def as_the_key_places(advice: Advice) -> dict[str, Risk]:
    """The risk of each change at the sites that the key sends to its domain, those of other domains included.

    A site's own results put it in the right domain more often than a key can, so these are the odds for a new farm.
    A domain has none here if the key sends it just its own sites, or none.
    """
    key = advice.key.useful
    if key is None:
        return {}
    rules = key.place(advice.key.attributes.values)
    by_key = np.array([advice.key.domains.names[rule.domain] for rule in key.rules], object)
    sent_to = np.where(rules >= 0, by_key[rules], advice.key.domains.by_name)
    found = {}
    for name, risk in advice.changes.items():
        domain = risk.outlook.domain
        series = domain.series
        sites = series.sites[sent_to[series.sites] == name]
        if len(sites) and not np.array_equal(sites, domain.sites):
            places = advice.forecast.sites.take(sites)
            places = places if series.record.sites_recur else places.without_record()
            exposure = replace(domain.exposure, places=places, trials=np.isin(series.record.site, sites))
            found[name] = Risk(Outlook(advice.forecast, replace(domain, sites=sites, exposure=exposure)), risk.term)
    return found


def in_market(risk: Risk, market: int) -> Risk:
    """The domain's gains, at one market's price and costs."""
    domain = risk.outlook.domain
    places = replace(domain.places, market=np.full(len(domain.places), market))
    return replace(
        risk, outlook=replace(risk.outlook, domain=replace(domain, exposure=replace(domain.exposure, places=places)))
    )
