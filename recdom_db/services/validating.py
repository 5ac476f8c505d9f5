"""Tests each season's groups against experimental error, and asks Mead's next questions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError
from recdom_db.model.options import GroupOptions, MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.model.progress import steps
from recdom_db.model.refusals import TooLittleData
from recdom_db.model.result import Result, Shown, Table, stacked
from recdom_db.model.wording import called, count
from recdom_db.services import domain_tables as shared
from recdom_db.services.groups import Grouped, Season, grouped
from recdom_db.services.scope import TRIAL_COLUMNS, trial_labels
from recdom_db.services.settling import recipe_of, settled
from recdom_db.services.study import Study
from recdom_db.stats.cluster import validation
from recdom_db.stats.cluster.agreement import adjusted_rand, moved
from recdom_db.stats.cluster.centroids import compare
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.validation import (
    Differences,
    SiteTests,
    domain_test,
    site_tests,
    spread_within,
    typical_variance,
)
from recdom_db.stats.inference import holm

LEVEL = 0.05
_MOST_PAIRED = 12
_SITE_COLUMNS = [
    "season",
    "domain",
    "site",
    "trial",
    "ss_t",
    "terms",
    "p",
    "p_adjusted",
    "p_spread",
    "misfit",
    "cause",
    "difference",
    "rms",
    "detectable",
    "note",
]


@dataclass(frozen=True)
class Tested:
    """One season's groups under both tests."""

    season: Season

    @cached_property
    def measured(self) -> bool:
        """Most trials have an error. Otherwise the second test rests on the spread of sites alone."""
        return bool(self.season.profiles.has_error.mean() >= 0.5)

    @cached_property
    def spread_profiles(self) -> Profiles:
        return self.season.profiles if self.measured else replace(self.season.profiles, errors=None)

    @cached_property
    def against_error(self) -> dict[str, tuple[Differences, SiteTests]]:
        """A trial with no error can neither be tested nor predict another."""
        profiles = self.season.profiles
        groups = {name: rows[profiles.has_error[rows]] for name, rows in self.season.grouping.members().items()}
        found = {name: Differences.of(profiles, rows) for name, rows in groups.items() if len(rows) > 1}
        return {name: (differences, site_tests(differences)) for name, differences in found.items()}

    @cached_property
    def groups(self) -> dict[str, Differences]:
        if self.measured:
            return {name: differences for name, (differences, _) in self.against_error.items()}
        return {
            name: Differences.of(self.spread_profiles, rows)
            for name, rows in self.season.grouping.members().items()
            if len(rows) > 1
        }

    @cached_property
    def spread(self) -> tuple[list[Array], float, float]:
        return spread_within(list(self.groups.values()))

    @cached_property
    def sites(self) -> dict[str, Array]:
        """Columns with an entry for every row of the season."""
        profiles = self.season.profiles
        found: dict[str, Array] = {
            name: np.full(len(profiles), np.nan)
            for name in ("ss_t", "terms", "p", "p_spread", "difference", "rms", "detectable")
        }
        found["cause"] = np.full(len(profiles), None)
        for differences, spread in zip(self.groups.values(), self.spread[0], strict=True):
            tests = site_tests(differences, np.nan_to_num(spread), self.spread[1])
            found["p_spread"][differences.targets] = np.where(np.isnan(spread), np.nan, tests.p)
            self._sizes(found, differences, differences.values)
        for differences, tests in self.against_error.values():
            rows, t = differences.targets, differences.values / tests.se
            found["ss_t"][rows] = np.where(np.isfinite(tests.f), np.nansum(t**2, axis=1), np.nan)
            found["p"][rows], found["detectable"][rows] = tests.p, tests.detectable()
            self._sizes(found, differences, t)
        return found | {"p_adjusted": holm(found["p"]), "misfit": holm(found["p_spread"]) < LEVEL}

    def _sizes(self, found: dict[str, Array], differences: Differences, measure: Array) -> None:
        terms = differences.shared.sum(axis=1)
        rows, values = differences.targets[terms > 0], differences.values[terms > 0]
        most = np.nan_to_num(np.abs(measure[terms > 0])).argmax(axis=1)
        found["terms"][rows], found["rms"][rows] = (
            terms[terms > 0],
            np.sqrt(np.nansum(values**2, axis=1) / terms[terms > 0]),
        )
        found["cause"][rows], found["difference"][rows] = (
            np.array(differences.profiles.terms)[most],
            values[np.arange(len(rows)), most],
        )

    def domain_p(self, differences: Differences, tests: SiteTests) -> float:
        return domain_test(tests, typical_variance(self.season.profiles)[differences.targets])


def validate(study: Study[GroupOptions]) -> Result:
    found = grouped(study)
    if not found.seasons:
        raise RecdomError(study.notes[-1])
    return validated(study, found)


def validated(study: Study[GroupOptions], found: Grouped) -> Result:
    seasons, unit = found.seasons, study.trait.unit
    tested = {season.label: Tested(season) for season in seasons}
    sites = _site_table(study, list(tested.values()))

    def each(columns: list[str], rows: Any) -> Any:
        return shared.by_season(seasons, columns, lambda season: rows(tested[season.label]))

    cells = sum(season.profiles.values.size for season in seasons)
    tables = {
        "sites": Table("Each site against the others of its domain", sites, unit=unit),
        "domains": Table(
            "Each domain as a whole",
            each(["domain", "sites", "ss_t", "terms", "p", "p_adjusted", "misfits"], _domain_rows),
        ),
        "t_classes": Table(
            "The t-values by size, against what is expected",
            each(["domain", "t", "count", "percent", "expected"], _class_rows),
            Shown.IN_FILES,
        ),
        "t_values": Table(
            "Each site's t-values", lambda: _t_table(study, list(tested.values())), shared.detail(cells), unit
        ),
        "mergers": Table(
            "Could two domains be merged?", each(["domain_a", "domain_b", "p", "p_spread", "could_merge"], _merger_rows)
        ),
        "joins": Table(
            "Could a lone site join a domain?",
            each(["site", "domain", "ss_t", "p", "p_spread", "could_join"], _join_rows),
        ),
        "centroids": shared.centroid_table(study, seasons),
        "profiles": shared.profiles_table(seasons, unit),
        "differences": shared.differences_table(seasons, unit),
    }
    if found.given:
        options = MethodOptions() if study.options.on == "attributes" else study.options
        columns = ["domains_found", "agreement", "moved", "grouping_found"]
        tables["comparison"] = Table(
            "Your groups beside those that the data suggest",
            shared.by_season(seasons, columns, lambda season: _comparison(season, options)),
        )
    elif any(season.grouping.alternatives for season in seasons):
        tables["alternatives"] = shared.alternatives_table(seasons)
    return study.result(tables, lambda: _sentences(study, found, sites, tables["domains"].frame))


def _site_table(study: Study[GroupOptions], seasons: list[Tested]) -> pd.DataFrame:
    units, parts = [], []
    for tested in steps(seasons, "Testing"):
        profiles, grouping, sites = tested.season.profiles, tested.season.grouping, tested.sites
        sizes = np.append(np.bincount(grouping.labels[grouping.labels >= 0], minlength=len(grouping.names)), 0)[
            grouping.labels
        ]
        reasons = {
            "ungrouped": sizes == 0,
            "alone in its group": sizes == 1,
            "no error mean square": ~profiles.has_error,
            "no other site to compare with": np.isnan(sites["p"]),
        }
        order = np.argsort(grouping.partition(), kind="stable")
        columns = {**sites, "domain": grouping.domains, "note": np.select(list(reasons.values()), list(reasons), "")}
        parts.append({name: column[order] for name, column in columns.items()})
        units.append(profiles.units[order])
    if not parts:
        return stacked([], _SITE_COLUMNS)
    trials = np.concatenate(units)
    table = trial_labels(study.experiment, trials).assign(
        **{name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    )
    return (
        table[_SITE_COLUMNS]
        .astype({"terms": "Int64"})
        .assign(misfit=table["misfit"].astype("boolean").where(table["p_spread"].notna()))
    )


def _domain_rows(tested: Tested) -> Iterable[Sequence[Any]]:
    members, sites = tested.season.grouping.members(), tested.sites
    p = np.array(
        [tested.domain_p(*tested.against_error[name]) if name in tested.against_error else np.nan for name in members]
    )
    for (name, rows), own, adjusted in zip(members.items(), p, holm(p), strict=True):
        counted = rows[np.isfinite(sites["ss_t"][rows])]
        yield (
            name,
            len(rows),
            sites["ss_t"][counted].sum() if len(counted) else np.nan,
            sites["terms"][counted].sum() or np.nan,
            own,
            adjusted,
            int(sites["misfit"][rows].sum()),
        )


def _class_rows(tested: Tested) -> Iterable[Sequence[Any]]:
    for name, (differences, tests) in tested.against_error.items():
        t = np.abs(differences.values / tests.se)
        if (t := t[np.isfinite(t)]).size and differences.profiles.errors:
            limits = validation.t_class_limits(float(np.median(differences.profiles.errors.df[differences.targets, 0])))
            limits = limits.round(2)
            classes = [f"{low:.2f} to {high:.2f}" for low, high in zip([0, *limits], limits, strict=False)] + [
                f"over {limits[-1]:.2f}"
            ]
            counts = np.bincount(np.searchsorted(limits, t), minlength=len(classes))
            yield from zip(
                [name] * len(classes), classes, counts, 100 * counts / len(t), 100 * validation.T_CLASSES, strict=True
            )


def _t_table(study: Study[GroupOptions], seasons: list[Tested]) -> pd.DataFrame:
    frames = []
    for tested in seasons:
        for name, (differences, tests) in tested.against_error.items():
            profiles, (row, term) = differences.profiles, np.nonzero(differences.shared)
            value, difference, se = (
                profiles.values[differences.targets[row], term],
                differences.values[row, term],
                tests.se[row, term],
            )
            columns = {
                "term": np.array(profiles.terms)[term],
                "value": value,
                "prediction": value - difference,
                "difference": difference,
            }
            frames.append(
                trial_labels(study.experiment, profiles.units[differences.targets[row]]).assign(
                    domain=name, **columns, se=se, t=difference / se
                )
            )
    return stacked(frames, [*TRIAL_COLUMNS, "domain", "term", "value", "prediction", "difference", "se", "t"])


def _merger_rows(tested: Tested) -> Iterable[Sequence[Any]]:
    """`p` tests the union against plot error; `p_spread` tests the two centroids against the spread of sites."""
    season = tested.season
    members, profiles = list(season.grouping.members().items())[:_MOST_PAIRED], season.profiles
    for (a, (first, one)), (b, (second, other)) in combinations(enumerate(members), 2):
        rows, p = np.union1d(one, other), np.nan
        if len(rows := rows[profiles.has_error[rows]]) > 1:
            union = Differences.of(profiles, rows)
            p = tested.domain_p(union, site_tests(union))
        if apart := compare(season.centroids, a, b):
            yield (
                first,
                second,
                p,
                apart.p,
                None if np.isnan([p, apart.p]).all() else bool(p > LEVEL or apart.p > LEVEL),
            )


def _join_rows(tested: Tested) -> Iterable[Sequence[Any]]:
    season, (_, df, spread) = tested.season, tested.spread
    partition = season.grouping.partition()
    found: list[tuple[Any, ...]] = []
    lone = np.flatnonzero(
        (np.bincount(partition)[partition] == 1) & (season.profiles.has_error | (not tested.measured))
    )
    for name, group in list(tested.groups.items())[:_MOST_PAIRED] if len(lone) else ():
        differences = Differences.of(tested.spread_profiles, group.members, lone)
        plain, wide = site_tests(differences), site_tests(differences, np.full(len(lone), np.nan_to_num(spread)), df)
        ss_t = np.where(np.isfinite(plain.f), np.nansum((differences.values / plain.se) ** 2, axis=1), np.nan)
        found += [
            (row, name, *rest, bool(rest[-1] > LEVEL))
            for row, *rest in zip(lone, ss_t, plain.p, wide.p, strict=True)
            if np.isfinite(rest[-1])
        ]
    return [
        (season.profiles.names[row], *rest) for row, *rest in sorted(found, key=lambda entry: (entry[0], -entry[-2]))
    ]


def _comparison(season: Season, options: MethodOptions) -> Iterable[Sequence[Any]]:
    try:
        found = find_groups(season.profiles, recipe_of(settled(options)))
    except TooLittleData:
        return
    placed = season.grouping.labels >= 0
    own, other = season.grouping.labels[placed], found.partition()[placed]
    yield (
        len(found.names),
        adjusted_rand(own, other),
        int(moved(own, other).sum()),
        shared.spelled(found.labels, season.profiles.names),
    )


def _sentences(study: Study[GroupOptions], found: Grouped, sites: pd.DataFrame, domains: pd.DataFrame) -> list[str]:
    sentences = []
    if tested := int(domains["p"].notna().sum()):
        agreeing = int((domains["p_adjusted"] >= LEVEL).sum())
        sentences.append(f"The sites agree to within plot error in {agreeing} of {count(tested, 'domain')} tested.")
    if lacking := int((sites["note"] == "no error mean square").sum()):
        sentences.append(
            f"No test against plot error can be made for {count(lacking, 'trial')} with no usable error mean square. "
            "Import one, or use --error."
        )
    if sites["p_spread"].notna().any():
        misfits = sites[sites["misfit"].fillna(False)]
        names = [f"{row.site} ({row.season})" if len(found.seasons) > 1 else row.site for row in misfits.itertuples()]
        verdict = (
            f"{called('site', *names)} {'does' if len(names) == 1 else 'do'} not fit"
            if names
            else "every site fits its domain"
        )
        sentences.append(f"Allowing for the usual spread within a domain, {verdict}.")
    if any(season.grouping.method and len(season.grouping.names) for season in found.seasons):
        sentences.append(
            "These groups were found on the same data that test them, so they look better than they are. "
            "Only other seasons can confirm them."
        )
    elif found.given:
        sentences.append(
            f"Tested: {found.given.origin}. "
            "The p-values are fair if the groups were drawn without sight of these results."
        )
    return sentences
