"""The programme review of one experiment."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from recdom_db.analysis.review import Review
from recdom_db.model.choices import SectionName
from recdom_db.model.messages import Message, plural, say, with_unit
from recdom_db.model.progress import steps
from recdom_db.views.advice import recommend_result
from recdom_db.views.charts import Legend
from recdom_db.views.checks import check_result
from recdom_db.views.phrases import span
from recdom_db.views.result import Result
from recdom_db.views.review import across, domains, evidence, findings, methods, ranking, seasons
from recdom_db.views.review.blocks import Block, Document, Picture, Section
from recdom_db.views.tracking import track_result
from recdom_db.views.trials import anova_result
from recdom_db.views.validation import validate_result
from recdom_db.views.varieties.ranking import rank_result
from recdom_db.views.verdict import verdict_sentence


def review_document(review: Review, file_name: str) -> Document:
    study = review.study
    sections: Mapping[SectionName, tuple[Message, Callable[[Review], Iterable[Block]]]] = {
        SectionName.FINDINGS: (say("Findings"), findings.blocks),
        SectionName.LIST: (say("The list"), ranking.blocks),
        SectionName.DOMAINS: (say("The advice in detail"), domains.blocks),
        SectionName.EVIDENCE: (say("The evidence"), evidence.blocks),
        SectionName.SEASONS: (say("Season by season"), seasons.blocks),
        SectionName.ACROSS: (say("Across seasons"), across.blocks),
        SectionName.METHODS: (say("Methods"), partial(methods.blocks, file_name=file_name)),
    }
    written = []
    shown: set[str] = set()
    for name in steps([name for name in sections if name in (study.options.section or sections)], "Writing"):
        title, blocks = sections[name]
        if own := list(_not_yet_shown(blocks(review), shown)):
            written.append(Section(title, own, opening=name is SectionName.FINDINGS))
    trials = study.experiment.trials.iloc[study.trials]
    facts = [
        plural("season", "seasons", trials["season"].nunique()),
        plural("site", "sites", trials["site_id"].nunique()),
        plural("trial", "trials", len(trials)),
        plural("plot", "plots", len(study.fitted.data.used_plots)),
    ]
    trait = with_unit(study.trait.name, study.trait.unit)
    return Document(
        study.options.title or study.experiment.name,
        [say("Programme review"), trait, span(list(trials["season"].unique()))],
        [fact for fact in facts if fact.count],
        written,
        _legend(review),
        _in_full(review) if study.options.workbook else {},
        verdict_sentence(review.tracking),
    )


def _not_yet_shown(blocks: Iterable[Block], captions: set[str]) -> Iterator[Block]:
    """The figure on page one is not drawn again in its own section."""
    for block in blocks:
        if not isinstance(block, Picture) or str(block.caption) not in captions:
            yield block
        if isinstance(block, Picture):
            captions.add(str(block.caption))


def _legend(review: Review) -> Legend:
    """Given groups take the look of their lineage, so that one kind of response looks the same throughout."""
    seasons = review.clusters.across
    looks_like: dict[str, str] = {}
    for event in seasons.events if seasons.keeps_names else ():
        name = seasons.seasons[event.season].grouping.names[event.group]
        looks_like.setdefault(name, seasons.lineage_names[event.lineage])
    return Legend([*review.tracking.domains.names, *seasons.lineage_names], looks_like)


def _in_full(review: Review) -> dict[str, Result]:
    options = review.study.options
    results = {"recommend": recommend_result(review.advice)} if review.advice else {}
    if review.ranking:
        results["rank"] = rank_result(review.ranking)
    results["track"] = track_result(review.tracking)
    if review.across.seasons:
        results["validate"] = validate_result(review.validation)
    return results | {"anova": anova_result(review.anova, options), "check": check_result(review.check, options)}
