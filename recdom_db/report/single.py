"""One figure, as a file of its own."""

from pathlib import Path

from matplotlib.figure import Figure

from recdom_db.model.errors import RecdomError
from recdom_db.model.options import AdviceOptions, FigureOptions
from recdom_db.model.result import Result
from recdom_db.model.wording import in_season
from recdom_db.output.files import replacing
from recdom_db.report.figures import domains, trees
from recdom_db.report.figures.canvas import drawing, save
from recdom_db.report.palette import styles_for
from recdom_db.services.advising import Advice
from recdom_db.services.clustering import components_of
from recdom_db.services.groups import group_seasons, grouped
from recdom_db.services.lasting import Series
from recdom_db.services.profiling import compared_profiles
from recdom_db.services.settling import settled
from recdom_db.services.study import Study
from recdom_db.services.verdict import Verdict

_OF_TREES = {
    "dendrogram": trees.dendrogram,
    "icicle": trees.icicle,
    "schedule": trees.schedule,
    "heatmap": trees.heatmap,
}


def write_figure(study: Study[FigureOptions], path: Path) -> Result:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise RecdomError(f"End {path.name} in .png, .svg or .pdf.")
    with drawing(), replacing(path) as scratch:
        figure, shown = _stability(study) if study.options.kind == "stability" else _of_season(study)
        save(figure, scratch)
    return study.result({}, [f"Wrote {path}: {shown}."])


def _of_season(study: Study[FigureOptions]) -> tuple[Figure, str]:
    """The latest season, unless --season names one."""
    options, given = settled(study.options), study.options.groups or study.options.groups_by
    seasons = grouped(study).seasons if given else group_seasons(study, compared_profiles(study)[-1:])
    if not seasons:
        raise RecdomError(f"There is nothing to draw. {study.notes[-1]} Choose another with --season.")
    season = seasons[-1]
    styles, profiles = styles_for(season.grouping.names), season.profiles
    if options.kind == "biplot":
        figure = domains.biplot(
            components_of(season, options), profiles.names, profiles.terms, season.grouping.domains, styles
        )
        return figure, f"the biplot{in_season(season.label)}"
    tree = trees.Tree.of(season, options)
    sample = f", for a seeded sample of {len(tree.names)} sites" * tree.sampled
    return _OF_TREES[options.kind](
        tree, styles
    ), f"the {options.kind} by the {tree.method} method{in_season(season.label)}{sample}"


def _stability(study: Study[FigureOptions]) -> tuple[Figure, str]:
    options = AdviceOptions(**{name: value for name, value in study.options.settings().items() if name != "kind"})
    advice = Advice(Verdict(Series(study.using(options))))
    if not advice.panel.relative or not len(lines := advice.leading_lines()):
        raise RecdomError("This figure needs treatment means from at least three trials.")
    label = study.trait.name + f" ({study.trait.unit})" * bool(study.trait.unit)
    return domains.stability(advice.stability_points(), lines, label), "the leading treatments against the trial mean"
