"""`interaction`."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from recdom_db.analysis.varieties.combined import LEAST_IN_TABLE, Combined, Variance
from recdom_db.model import counts
from recdom_db.model.codes import Interaction
from recdom_db.model.messages import Phrase, joined, listed, plural, say
from recdom_db.stats.inference import LEVEL
from recdom_db.views.frames import frame, frame_of
from recdom_db.views.phrases import treatment
from recdom_db.views.result import Grid, Part, Result, Shown, Table
from recdom_db.views.study import result_of
from recdom_db.views.varieties.charts import table_sentence

_MOST_AXES = 6
_WEAK_BIPLOT = 0.6
"""Two axes that hold less than this leave out enough to mislead."""


def interaction_result(found: Combined) -> Result:
    unit = found.study.trait.unit

    def of_table(rows: Callable[[Combined], pd.DataFrame], *columns: str) -> Callable[[], pd.DataFrame]:
        return lambda: rows(found) if found.table else pd.DataFrame(columns=list(columns))

    axes = Table(
        say("The axes of AMMI"), of_table(lambda each: each.axes, "axis", "df", "ss", "percent", "p", "p_rest")
    )
    tables = {
        "variances": Table(say("Variance components, by REML"), lambda: frame_of(Variance, found.variances)),
        "axes": Table(axes.title, axes.source, parts=lambda: [Part(axes, _MOST_AXES)]),
        "winners": Table(
            say("Which won where, by a GGE model of two axes, with its gain over the site's mean"),
            of_table(lambda each: each.winners, "site", "treatment", "gain", "trials", "observed"),
            unit=unit,
        ),
        "stability": Table(say("Each treatment's stability"), lambda: found.stability, Shown.IN_FILES, unit),
        "heritability": Table(
            say("Heritability across the trials (Cullis)"),
            lambda: frame(["heritability"], [[found.heritability]]),
            Shown.IN_FILES,
        ),
        "means": Table(
            say("The table that AMMI and GGE decompose"),
            of_table(_means, "treatment", "site", "mean", "trials"),
            Shown.unless_large(found.table.means.size if found.table else 0),
            unit,
            Grid(("treatment",), ("site",), "mean", is_its_form=True),
        ),
        "scores": Table(
            say("The scores on the first two axes"),
            of_table(_scores, "model", "kind", "name", "first", "second"),
            Shown.IN_FILES,
        ),
    }
    return result_of(found.study, found.left_out, tables, lambda: _sentences(found))


def _means(found: Combined) -> pd.DataFrame:
    assert found.table
    cells = pd.MultiIndex.from_product([found.treatments, found.sites], names=["treatment", "site"])
    return pd.DataFrame({"mean": found.table.means.ravel(), "trials": found.table.trials.ravel()}, cells).reset_index()


def _scores(found: Combined) -> pd.DataFrame:
    rows = [
        (model, kind, name, *point)
        for model, axes in (("AMMI", found.ammi.axes), ("GGE", found.gge.axes))
        for kind, names, points in zip(
            ("treatment", "site"), (found.treatments, found.sites), axes.scores(0.5), strict=True
        )
        for name, point in zip(names, points, strict=True)
    ]
    return frame(["model", "kind", "name", "first", "second"], rows)


def _sentences(found: Combined) -> Iterator[Phrase | None]:
    record = found.components.record
    yield say(
        "{treatments} in {trials}, at {sites} and in {seasons}.",
        treatments=counts.treatments(len(np.unique(record.term))),
        trials=counts.trials(record.trials),
        sites=counts.sites(len(np.unique(record.site))),
        seasons=counts.seasons(record.seasons),
    )
    yield _lasting(found)
    if np.isfinite(found.heritability):
        yield say("The heritability of the means of those under test is {value:.2f}.", value=found.heritability)
    if found.table is None:
        yield say(
            "There is no AMMI or GGE. They need {least} treatments under test, sown together at {least} sites.",
            least=LEAST_IN_TABLE,
        )
        return
    yield joined([table_sentence(found), _axes(found)])
    yield _winners(found)


def _lasting(found: Combined) -> Phrase:
    by_source = {each.source: each for each in found.variances}
    site = by_source.get(Interaction.SITE)
    if site is None:
        return say("Whether a site's difference comes back cannot be seen: that needs sites sown in several seasons.")
    interaction = sum(each.variance for each in found.variances[1:] if np.isfinite(each.chi_square) or each.se > 0)
    if site.p < LEVEL:
        sentence = say(
            "Of the interaction, {share:.0%} belongs to the sites and comes back, which is more than chance."
        )
    else:
        sentence = say("Of the interaction, {share:.0%} belongs to the sites and comes back, which could be chance.")
    return sentence.given(share=site.variance / interaction if interaction else 0.0)


def _axes(found: Combined) -> Phrase:
    if not found.real_axes:
        return say("No axis of AMMI stands out from the rest, so its biplot may show only noise.")
    return plural(
        "{count} axis of AMMI stands out from the rest, with {share:.0%} of the interaction.",
        "{count} axes of AMMI stand out from the rest, with {share:.0%} of the interaction.",
        found.real_axes,
        share=found.ammi.axes.shares[: found.real_axes].sum(),
    )


def _winners(found: Combined) -> Phrase:
    won = [
        say("{treatment} at {sites}", treatment=treatment(str(name)), sites=_sites(list(own)))
        for name, own in found.winners.groupby("treatment", sort=False)["site"]
    ]
    share = found.gge.axes.shares[:2].sum()
    sentences = [
        say("By GGE, whose two axes hold {share:.0%}, the winners were: {won}.", share=share, won=joined(won[:8], "; "))
    ]
    if share < _WEAK_BIPLOT:
        sentences.append(say("That leaves out much, so a site's own means may differ."))
    if found.series.record.sites_recur and (found.winners["trials"] <= 1).mean() >= 0.5:
        sentences.append(say("At most of those sites the winner had no more than one trial, so luck has a large part."))
    if len(won) > 1:
        sentences.append(say("`recdom recommend` says whether the differences are worth separate advice."))
    return joined(sentences)


def _sites(names: list[str]) -> Phrase:
    return listed(names) if len(names) <= 4 else counts.sites(len(names))
