"""The experiment's sites, and farms that never had a trial, as the forecast knows them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.attributes import SiteAttributes, as_stored, coordinates, find_attribute
from recdom_db.analysis.omissions import LeftOut, UnusedColumns
from recdom_db.analysis.study import NewFarms
from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.places import Places, class_features, smooth_features

_LEAST_DESCRIBED = 4
"""An attribute that fewer of the sown sites have can show no trend."""


@dataclass(frozen=True)
class Gazetteer:
    attributes: SiteAttributes
    sown: Array
    """The sites that have results. Their attributes set the scale for all."""

    @cached_property
    def sites(self) -> Places:
        return replace(self.places(self.attributes.table), site=np.arange(len(self.attributes.table)))

    def table_of(self, farms: NewFarms) -> pd.DataFrame:
        """Their attributes under the stored names and in the stored units."""
        numeric = [each.name for each in self.attributes.encoding.attributes if not each.categories]
        return as_stored(farms.attributes, list(self.attributes.table.columns), farms.source, numeric)

    def unused_columns(self, farms: NewFarms) -> LeftOut:
        stored = list(self.attributes.table.columns)
        unused = tuple(name for name in farms.attributes.columns if find_attribute(stored, name) is None)
        return (UnusedColumns(unused),) if unused else ()

    def places(self, table: pd.DataFrame) -> Places:
        encoding = self.attributes.encoding
        values = encoding.encode(table)
        each_attribute = []
        for number, attribute in enumerate(encoding.attributes):
            own = values[:, encoding.variable == number]
            known = self.attributes.values[self.sown][:, encoding.variable == number]
            known = known[np.isfinite(known).all(axis=1)]
            if len(known) >= _LEAST_DESCRIBED and np.ptp(known, axis=0).any():
                is_class = bool(attribute.categories)
                each_attribute.append(
                    class_features(own, known) if is_class else smooth_features(own[:, 0], known[:, 0])
                )
        features = np.zeros(
            (len(table), len(each_attribute), max((each.shape[1] for each in each_attribute), default=0))
        )
        for number, own in enumerate(each_attribute):
            features[:, number, : own.shape[1]] = own
        return Places.of(features, coordinates(table).to_numpy())
