"""How far the seasons agree about sites that recur: in their groupings, and in their distances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.result import Grid, Shown, Table
from recdom_db.services.domain_tables import detail
from recdom_db.services.groups import Season
from recdom_db.services.lasting import Series
from recdom_db.stats.cluster.agreement import adjusted_rand
from recdom_db.stats.distance.distances import completed, distances
from recdom_db.stats.distance.distatis import AXES, LEAST_SITES, Distatis, distatis

MOST_SITES = 600


@dataclass(frozen=True)
class Consensus:
    series: Series

    @cached_property
    def sites(self) -> Array:
        """The sites that recur, or in a very large archive those that recur most."""
        panel = self.series.panel
        seasons = sum(np.isin(np.arange(panel.sites.max() + 1), season.sites) * 1 for season in panel.seasons)
        return np.sort(np.argsort(-seasons, kind="stable")[: min(MOST_SITES, np.count_nonzero(seasons > 1))])

    @cached_property
    def _tables(self) -> dict[str, tuple[Array, Array]]:
        """Each season's squared distances, with two trials at one site averaged. A season needs a partner to count."""
        from scipy.spatial.distance import squareform

        found = {}
        for season in self.series.panel.seasons:
            own = season.take(np.flatnonzero(np.isin(season.sites, self.sites)))
            sites, which = np.unique(own.sites, return_inverse=True)
            if len(sites) >= LEAST_SITES and np.nansum(apart := distances(own)) > 0:
                share = (which == np.arange(len(sites))[:, None]) / np.bincount(which)[:, None]
                found[season.season] = sites, share @ squareform(completed(apart)) @ share.T * (1 - np.eye(len(sites)))
        return {
            label: table
            for label, table in found.items()
            if any(
                other is not table and len(np.intersect1d(table[0], other[0])) >= LEAST_SITES
                for other in found.values()
            )
        }

    @cached_property
    def mapped(self) -> Array:
        return np.unique(np.concatenate([self.sites[:0], *(sites for sites, _ in self._tables.values())]))

    @cached_property
    def compromise(self) -> Distatis | None:
        tables = [(np.searchsorted(self.mapped, sites), squared) for sites, squared in self._tables.values()]
        return distatis(tables, len(self.mapped)) if tables else None

    def sentences(self) -> list[str]:
        found = self.compromise
        if found is None:
            return []
        labels, rv = list(self._tables), found.rv[np.triu_indices(len(found.rv), 1)]
        sentences = [
            "On the sites that recur, the seasons' distances have a mean RV of "
            f"{np.nanmean(rv):.2f}, where 1 is the same pattern."
        ]
        if found.weights.min() < 0.75 / len(labels):
            sentences.append(
                f"{labels[found.weights.argmin()]} is the odd season out, with a weight of "
                f"{found.weights.min():.2f} against an average of {1 / len(labels):.2f}."
            )
        if np.isnan(found.partial).any():
            sentences.append(
                "As sites come and go, each RV is on the sites that two seasons share, and each pair's "
                "distance on the seasons that have both."
            )
        return sentences

    def tables(self) -> dict[str, Table]:
        by_seasons = ("season_a",), ("season_b",)
        return {
            "together": Table(
                "How often each pair of sites was in one domain", self._together, detail(len(self.sites) ** 2 // 2)
            ),
            "agreement": Table(
                "Agreement between the seasons' groupings (adjusted Rand index)",
                self._agreement,
                Shown.IN_FILES,
                grid=Grid(*by_seasons, "agreement"),
            ),
            "rv": Table("RV coefficients between seasons", self._rv, Shown.IN_FILES, grid=Grid(*by_seasons, "rv")),
            "weights": Table("Each season's weight in the compromise", self._weights, Shown.IN_FILES),
            "eigenvalues": Table("The axes of the compromise", self._eigenvalues, Shown.IN_FILES),
            "scores": Table("Sites in the compromise, with 95% bootstrap ellipses", self._scores, Shown.IN_FILES),
            "partial": Table("Each season's partial scores", self._partial, Shown.IN_FILES),
        }

    def _labels(self, season: Season) -> Array:
        """For each recurring site, its group; −1 if it was not sown. A site with two trials goes by the first."""
        labels = np.full(self.series.panel.sites.max() + 1, -1)
        labels[season.profiles.sites[::-1]] = season.grouping.partition()[::-1]
        return np.asarray(labels[self.sites])

    def _together(self) -> pd.DataFrame:
        first, second = np.triu_indices(len(self.sites), 1)
        both, together = np.zeros(len(first), int), np.zeros(len(first), int)
        for labels in map(self._labels, self.series.seasons):
            sown = (labels[first] >= 0) & (labels[second] >= 0)
            both, together = both + sown, together + (sown & (labels[first] == labels[second]))
        names = self.series.site_names[self.sites]
        table = pd.DataFrame({"site_a": names[first], "site_b": names[second], "seasons": both, "together": together})
        return table[both > 0].assign(share=lambda rows: rows["together"] / rows["seasons"])

    def _agreement(self) -> pd.DataFrame:
        rows = []
        for (a, first), (b, second) in combinations(
            [(each.label, self._labels(each)) for each in self.series.seasons], 2
        ):
            if (both := (first >= 0) & (second >= 0)).sum() >= LEAST_SITES:
                rows.append((a, b, adjusted_rand(first[both], second[both]), int(both.sum())))
        return pd.DataFrame(rows, columns=["season_a", "season_b", "agreement", "shared"])

    def _rv(self) -> pd.DataFrame:
        found, labels = self.compromise, list(self._tables)
        rows = (
            [(labels[a], labels[b], found.rv[a, b], found.shared[a, b]) for a, b in combinations(range(len(labels)), 2)]
            if found
            else []
        )
        return pd.DataFrame(rows, columns=["season_a", "season_b", "rv", "shared"])

    def _weights(self) -> pd.DataFrame:
        weights = self.compromise.weights if self.compromise else np.zeros(0)
        return pd.DataFrame(
            {
                "season": list(self._tables),
                "weight": weights,
                "sites": [len(sites) for sites, _ in self._tables.values()],
            }
        )

    def _eigenvalues(self) -> pd.DataFrame:
        values = self.compromise.eigenvalues if self.compromise else np.zeros(0)
        return pd.DataFrame(
            {"axis": np.arange(len(values)) + 1, "eigenvalue": values, "percent": 100 * values / (values.sum() or 1)}
        ).head(20)

    def _scores(self) -> pd.DataFrame:
        found, table = self.compromise, pd.DataFrame({"site": self.series.site_names[self.mapped]})
        if found is None:
            return table.assign(**_by_axis("score", np.zeros((0, AXES))))
        ellipses = dict(
            zip(("semi_major", "semi_minor", "angle"), found.regions(self.series.study.options.seed).T, strict=True)
        )
        seasons = np.isfinite(found.partial[:, :, 0]).sum(axis=0)
        return table.assign(
            **_by_axis("score", found.scores),
            **_by_axis("contribution", found.contributions),
            **ellipses,
            seasons=seasons,
        )

    def _partial(self) -> pd.DataFrame:
        partial = self.compromise.partial if self.compromise else np.zeros((0, 0, AXES))
        season, site = np.nonzero(np.isfinite(partial[:, :, 0]))
        labels: Sequence[str] = list(self._tables)
        return pd.DataFrame(
            {
                "season": np.array(labels, object)[season],
                "site": self.series.site_names[self.mapped[site]],
                **_by_axis("score", partial[season, site]),
            }
        )


def _by_axis(name: str, values: Array) -> dict[str, Array]:
    return {f"{name}{axis + 1}": column for axis, column in enumerate(values.T)}
