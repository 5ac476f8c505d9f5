"""Reads a trial's design from its own plots."""

from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import DesignName


@dataclass(frozen=True)
class Design:
    """Codes from 0 for each plot."""

    treatment: Array
    blocks: Array
    """Fixed effects: the blocks or, in a lattice, the replicates. All 0 where there are none."""
    units: Array | None = None
    """Random effects inside them: a lattice's blocks, or whole plots."""
    split: bool = False

    @property
    def smallest(self) -> Array:
        """The units or, where there are none, the blocks."""
        return self.blocks if self.units is None else self.units


def read_design(treatment: Array, rep: Array, block: Array, whole_plot: Array) -> Design:
    """Whole plots make a split plot. They are units only if they are smaller than a block, and larger than a plot."""
    design = _blocked(treatment, rep, block)
    if not whole_plot.any():
        return design
    blocks = design.smallest
    whole = crossed(blocks, whole_plot)
    return Design(treatment, blocks, whole if levels(blocks) < levels(whole) < len(whole) else None, split=True)


def _blocked(treatment: Array, rep: Array, block: Array) -> Design:
    """Blocks are nested in replicates only if there are more of them, and the replicates are real.

    In an augmented trial "replicate 2" often holds only the checks' second plots. So a replicate is real only if
    the second largest still holds half of the treatments.
    """
    if not rep.any():
        return Design(treatment, block)
    nested = crossed(rep, block)
    if levels(nested) == levels(rep):
        return Design(treatment, rep)
    second_largest = np.sort(_treatments_held(rep, treatment))[-2]
    if 2 * second_largest >= levels(treatment):
        return Design(treatment, rep, units=nested)
    return Design(treatment, block if block.any() else rep)


_NEARLY_COMPLETE = 0.9
"""Blocks count as complete if the fullest holds this share of the treatments, so that lost plots change no name."""


def design_name(design: Design, error_df: int, connected: bool) -> DesignName:
    """`connected`: every two treatments can be compared within the smallest blocks."""
    if design.units is not None and design.split:
        return DesignName.SPLIT_PLOT
    if not connected:
        return DesignName.CONFOUNDED
    if error_df == 0:
        return DesignName.UNREPLICATED
    if design.units is not None:
        return DesignName.LATTICE
    if not design.blocks.any():
        return DesignName.RANDOMISED
    if _treatments_held(design.blocks, design.treatment).max() >= _NEARLY_COMPLETE * levels(design.treatment):
        return DesignName.COMPLETE_BLOCKS
    mostly_single_plots = (np.bincount(design.treatment) == 1).mean() > 0.5
    return DesignName.AUGMENTED if mostly_single_plots else DesignName.INCOMPLETE_BLOCKS


def _treatments_held(blocks: Array, treatment: Array) -> Array:
    """How many different treatments each block has."""
    treatments = levels(treatment)
    return np.bincount(np.unique(blocks * treatments + treatment) // treatments)


def levels(codes: Array) -> int:
    return int(codes.max()) + 1


def crossed(first: Array, second: Array) -> Array:
    """A code for each combination that occurs."""
    return np.unique(first * levels(second) + second, return_inverse=True)[1]


def connected_sets(treatment: Array, blocks: Array) -> Array:
    """For each treatment, its set: those that a chain of shared blocks joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    treatments = levels(treatment)
    size = treatments + levels(blocks)
    links = coo_array((np.ones(len(treatment)), (treatment, treatments + blocks)), shape=(size, size))
    return np.unique(connected_components(links, directed=False)[1][:treatments], return_inverse=True)[1]
