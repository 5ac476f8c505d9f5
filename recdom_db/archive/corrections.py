"""The commands that correct the data, or keep a definition with them."""

from typing import TYPE_CHECKING, Annotated, Unpack

from recdom_db.archive.base import Base, Experiment, InExperiment, NamedExperiment
from recdom_db.commands import Panel, command
from recdom_db.model import keywords
from recdom_db.model.choices import Mergeable, Renamable
from recdom_db.model.options import CostOptions, Selection, TraitOptions
from recdom_db.model.parameters import (
    Flag,
    Help,
    Labels,
    MaybeFlag,
    MaybeText,
    Text,
    Texts,
    as_labels,
)

if TYPE_CHECKING:
    from recdom_db.views.result import Result


class CorrectionCommands(Base):
    @command(Panel.CORRECTIONS, Selection)
    def exclude(
        self,
        experiment: Experiment = None,
        reason: Annotated[Text, Help("Why. It is shown with every result.")] = "",
        **selection: Unpack[keywords.SelectionKeywords],
    ) -> "Result":
        """Set plots, treatments or trials aside, with a reason."""
        from recdom_db.curation.exclusions import exclude
        from recdom_db.views.changes import exclusions_result

        with self._database.session(write=True) as session:
            standing = exclude(session, experiment, Selection.of(selection), reason)
        return exclusions_result(standing.summary, standing.exclusions)

    @command(Panel.CORRECTIONS, Selection)
    def include(
        self,
        experiment: Experiment = None,
        everything: Annotated[Flag, Help("Lift every exclusion.")] = False,
        **selection: Unpack[keywords.SelectionKeywords],
    ) -> "Result":
        """Bring back what was excluded."""
        from recdom_db.curation.exclusions import include
        from recdom_db.views.changes import exclusions_result

        with self._database.session(write=True) as session:
            standing = include(session, experiment, Selection.of(selection), everything)
        return exclusions_result(standing.summary, standing.exclusions)

    @command(Panel.CORRECTIONS, has_tables=False)
    def rename(
        self,
        kind: Annotated[Text, Help("What is renamed.", choices=Renamable, positional=True)],
        old: Annotated[Text, Help("The name that it has.", positional=True)],
        new: Annotated[Text, Help("The name that it is to have.", positional=True)],
        experiment: InExperiment = None,
        saved: Annotated[MaybeText, Help("The saved analysis that has the domain.", metavar="NAME")] = None,
        swap: Annotated[Flag, Help("Both exist, and each is to have the other's name.")] = False,
    ) -> "Result":
        """Rename a site, a treatment, an experiment or a saved domain."""
        from recdom_db.curation.names import rename, swap_names
        from recdom_db.views.changes import rename_result, swap_result

        with self._database.session(write=True) as session:
            if swap:
                swap_names(session, Renamable(kind), old, new, experiment, saved)
                return swap_result(old, new)
            stored = rename(session, Renamable(kind), old, new, experiment, saved)
        return rename_result(Renamable(kind), old, stored)

    @command(Panel.CORRECTIONS, has_tables=False)
    def merge(
        self,
        kind: Annotated[Text, Help("What is merged.", choices=Mergeable, positional=True)],
        name: Annotated[Text, Help("The spelling that goes.", positional=True)],
        into: Annotated[Text, Help("The spelling that stays.", positional=True)],
        experiment: InExperiment = None,
    ) -> "Result":
        """Merge two spellings of a site or a treatment."""
        from recdom_db.curation.names import merge
        from recdom_db.views.changes import merge_result

        with self._database.session(write=True) as session:
            differing = merge(session, Mergeable(kind), name, into, experiment)
        return merge_result(Mergeable(kind), name, into, differing)

    @command(Panel.CORRECTIONS)
    def aliases(
        self,
        experiment: Annotated[MaybeText, Help("Only its treatments' aliases.", positional=True)] = None,
        drop: Annotated[Labels, Help("An alias that imports are no longer to follow.", metavar="NAME")] = (),
    ) -> "Result":
        """List, or drop, the old names and ids that imports follow."""
        from recdom_db.curation.aliases import drop_aliases, read_aliases
        from recdom_db.views.changes import aliases_result

        with self._database.session(write=bool(as_labels(drop))) as session:
            summary = drop_aliases(session, experiment, as_labels(drop)) if as_labels(drop) else None
            return aliases_result(read_aliases(session, experiment), summary)

    @command(Panel.CORRECTIONS, has_tables=False)
    def mark(
        self,
        experiment: NamedExperiment,
        *treatments: Annotated[Text, Help("The treatments to mark.", positional=True)],
        check: Annotated[MaybeFlag, Help("Gains are measured from a check.", negatable=True)] = None,
        local: Annotated[MaybeFlag, Help("It is a different thing at every site.", negatable=True)] = None,
        filler: Annotated[MaybeFlag, Help("It only fills the field, and is never advised.", negatable=True)] = None,
    ) -> "Result":
        """Mark treatments as checks, as different at every site, or as fillers."""
        from recdom_db.curation.definitions import mark
        from recdom_db.views.changes import mark_result

        with self._database.session(write=True) as session:
            return mark_result(treatments, mark(session, experiment, treatments, check, local, filler))

    @command(Panel.CORRECTIONS)
    def define(
        self,
        experiment: NamedExperiment,
        name: Annotated[MaybeText, Help("Leave it out to list the definitions.", positional=True)] = None,
        formula: Annotated[MaybeText, Help('Of traits, such as "3*beans + maize".')] = None,
        contrast: Annotated[Texts, Help('As "NAME = T3 - T2".', metavar="TEXT")] = (),
        remove: Annotated[Flag, Help("Remove the definition.")] = False,
    ) -> "Result":
        """Keep a formula of traits, or a set of contrasts, by name."""
        from recdom_db.curation.definitions import define, definitions
        from recdom_db.views.changes import define_result

        with self._database.session(write=name is not None) as session:
            summary = define(session, experiment, name, formula, as_labels(contrast), remove)
            return define_result(definitions(session, experiment), name, summary)

    @command(Panel.CORRECTIONS, TraitOptions)
    def traits(self, experiment: Experiment = None, **options: Unpack[keywords.TraitKeywords]) -> "Result":
        """Keep, or show, each trait's direction, its limits and its weight in the index."""
        from recdom_db.curation.goals import trait_goals
        from recdom_db.views.goals import traits_result

        settings = TraitOptions.of(options)
        with self._database.session(write=bool(settings.settings())) as session:
            return traits_result(trait_goals(session, experiment, settings))

    @command(Panel.CORRECTIONS, CostOptions)
    def costs(self, experiment: Experiment = None, **options: Unpack[keywords.CostKeywords]) -> "Result":
        """Keep, or show, the price and the costs that vary."""
        from recdom_db.curation.costs import costs
        from recdom_db.views.money import costs_result

        settings = CostOptions.of(options)
        with self._database.session(write=bool(settings.settings())) as session:
            return costs_result(costs(session, experiment, settings))
