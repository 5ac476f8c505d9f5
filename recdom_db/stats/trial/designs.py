"""A design is data: its fixed and its random groupings of plots. It is read from the plots themselves."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import DesignName, Source
from recdom_db.stats.trial.fields import Field, is_balanced_over, read_field
from recdom_db.stats.trial.groupings import connected_sets, crossed, levels
from recdom_db.stats.trial.layouts import Labels, Layout

_NEARLY_COMPLETE = 0.9
"""Blocks count as complete if the fullest holds this share of the treatments, so that lost plots change no name."""
_LEAST_REPEATED = 8
"""With fewer entries sown twice, they are the checks of an augmented trial."""
_SPLITS = (Source.WHOLE_PLOTS, Source.FIRST_STRIPS, Source.SECOND_STRIPS, Source.CROSSINGS, Source.SUB_PLOTS)


class Units(NamedTuple):
    source: Source
    codes: Array

    @property
    def carry_a_factor(self) -> bool:
        """As whole plots do, and the blocks of a lattice do not."""
        return self.source in _SPLITS


@dataclass(frozen=True)
class Design:
    treatment: Array
    fixed: tuple[Units, ...]
    """The blocks or the replicates, all 0 where there are none; and the rows and columns of a Latin square."""
    random: tuple[Units, ...] = ()
    """The largest first."""
    field: Field | None = None

    @property
    def blocks(self) -> Array:
        return self.fixed[0].codes

    def without(self, units: Units, as_blocks: bool) -> "Design":
        """For random units whose variance cannot be estimated. They are dropped, or stand as fixed blocks."""
        blocks = crossed(self.blocks, units.codes) if as_blocks else self.blocks
        others = tuple(each for each in self.random if each.source != units.source)
        return replace(self, fixed=(Units(Source.BLOCKS, blocks), *self.fixed[1:]), random=others)


def read_design(layout: Layout) -> Design:
    labels = layout.labels
    design = _blocked(labels)
    smallest_blocks = (design.random or design.fixed)[0].codes
    if splits := _splits(labels, smallest_blocks):
        design = Design(labels.treatment, (Units(Source.BLOCKS, smallest_blocks),), splits)
    if layout.places is None:
        return design
    subtrial = labels.codes("subtrial")
    nested = (subtrial, crossed(subtrial, labels.codes("rep")), smallest_blocks)
    # In a Latin square of whole plots, the sub-plots share their whole plot's place.
    owner = splits[0].codes if splits else np.arange(len(subtrial))
    return _with_lines(replace(design, field=read_field(layout.places, nested, owner)))


def _blocked(labels: Labels) -> Design:
    """Blocks are nested in replicates only if there are more of them, and the replicates are real.

    In an augmented trial "replicate 2" often holds only the checks' second plots. So a replicate is real only if
    the second largest still holds half of the treatments.
    """
    treatment = labels.treatment
    rep = labels.codes("rep")
    block = labels.codes("block")
    subtrial = labels.codes("subtrial")

    def in_blocks(codes: Array) -> Design:
        return Design(treatment, (Units(Source.BLOCKS, crossed(subtrial, codes)),))

    if not rep.any():
        return in_blocks(block)
    replicates = crossed(subtrial, rep)
    nested = crossed(replicates, block)
    if levels(nested) == levels(replicates):
        return in_blocks(rep)
    second_largest = np.sort(_treatments_held(rep, treatment))[-2]
    if 2 * second_largest < levels(treatment):
        return in_blocks(block)
    return Design(treatment, (Units(Source.REPLICATES, replicates),), (Units(Source.BLOCKS_IN_REPLICATES, nested),))


def _splits(labels: Labels, blocks: Array) -> tuple[Units, ...]:
    """Each lies within the one before, but for two strips, which cross.

    They count only if they are smaller than what they lie in, and larger than a plot.
    """
    whole = crossed(blocks, labels.codes("whole_plot"))
    first = crossed(whole, labels.codes("first_strip"))
    second = crossed(whole, labels.codes("second_strip"))
    crossings = crossed(first, second) if labels.codes("second_strip").any() else first
    within = [
        (Source.WHOLE_PLOTS, whole, levels(blocks)),
        (Source.FIRST_STRIPS, first, levels(whole)),
        (Source.SECOND_STRIPS, second, levels(whole)),
        (Source.CROSSINGS, crossings, max(levels(first), levels(second))),
        (Source.SUB_PLOTS, crossed(crossings, labels.codes("sub_plot")), levels(crossings)),
    ]
    return tuple(Units(source, codes) for source, codes, above in within if above < levels(codes) < len(codes))


def _with_lines(design: Design) -> Design:
    """Rows and columns that the treatments were balanced over are blocks of the design, and no mere places."""
    field = design.field
    treatment = design.treatment
    if field is None or design.random or _mostly_single_plots(treatment):
        return design
    if not is_balanced_over(field, treatment, design.blocks):
        return design
    lines = (Units(Source.ROWS, field.rows), Units(Source.COLUMNS, field.columns))
    if any(connected_sets(treatment, each.codes).any() for each in lines):
        return design
    if len(treatment) <= levels(treatment) + levels(field.rows) + levels(field.columns) - 2:  # No error would be left.
        return design
    if all(_are_complete(each.codes, treatment) for each in lines):
        return replace(design, fixed=(*design.fixed, *lines))
    # Lines that hold every treatment are complete blocks, and serve as such where there are no others.
    complete = [each for each in lines if _are_complete(each.codes, treatment) and not design.blocks.any()]
    incomplete = tuple(each for each in lines if not _are_complete(each.codes, treatment))
    return replace(design, fixed=tuple(complete) or design.fixed, random=incomplete)


def design_name(design: Design, error_df: int, connected: bool) -> DesignName:
    """`connected`: every two treatments can be compared within the smallest blocks."""
    random = {each.source for each in design.random}
    if random & {Source.FIRST_STRIPS, Source.SECOND_STRIPS}:
        return DesignName.STRIP_PLOT
    if random & set(_SPLITS):
        return DesignName.SPLIT_SPLIT_PLOT if len(random) > 1 else DesignName.SPLIT_PLOT
    if not connected:
        return DesignName.CONFOUNDED
    if error_df == 0:
        return DesignName.UNREPLICATED
    if random:
        return DesignName.LATTICE if Source.BLOCKS_IN_REPLICATES in random else DesignName.ROW_COLUMN
    if len(design.fixed) > 1:
        return DesignName.LATIN_SQUARE
    return _name_by_blocks(design)


def _name_by_blocks(design: Design) -> DesignName:
    treatment = design.treatment
    is_sparse = _mostly_single_plots(treatment)
    if design.field and is_sparse and (np.bincount(treatment) == 2).sum() >= _LEAST_REPEATED:
        return DesignName.PARTLY_REPLICATED
    if not design.blocks.any():
        return DesignName.RANDOMISED
    if _are_complete(design.blocks, treatment):
        return DesignName.COMPLETE_BLOCKS
    return DesignName.AUGMENTED if is_sparse else DesignName.INCOMPLETE_BLOCKS


def _mostly_single_plots(treatment: Array) -> bool:
    return bool((np.bincount(treatment) == 1).mean() > 0.5)


def _are_complete(blocks: Array, treatment: Array) -> bool:
    return bool(_treatments_held(blocks, treatment).max() >= _NEARLY_COMPLETE * levels(treatment))


def _treatments_held(blocks: Array, treatment: Array) -> Array:
    """How many different treatments each block has."""
    treatments = levels(treatment)
    return np.bincount(np.unique(blocks * treatments + treatment) // treatments)
