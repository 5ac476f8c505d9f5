"""Writes one Dataset into the archive."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.dataset import Dataset
from recdom_db.model.errors import InputError
from recdom_db.model.labels import natural_order, season_year
from recdom_db.model.units import conversion
from recdom_db.model.wording import in_season, listing
from recdom_db.services.plot_numbers import or_none, store_plots
from recdom_db.services.reconciling import Reconciler
from recdom_db.store.experiment import exclusion_reasons

UNNAMED_TRAIT = "yield"


class Storing:
    """Turns the dataset's labels into ids, and hands each of its frames to the reconciler."""

    def __init__(self, dataset: Dataset, work: Reconciler) -> None:
        self.dataset, self.work, self.session = dataset, work, work.change.session
        work.place = dataset.place
        named = pd.DataFrame({"name": [dataset.experiment] if dataset.experiment else []}, dtype=object)
        self.scope = dict(zip(["experiment_id"], work.ids("experiment", named, ["name"]).tolist(), strict=False))
        self.sites = self._identities("site", dataset.sites, dataset.site_codes)

    def store(self) -> None:
        data = self.dataset
        if data.trials.empty:
            self._attributes("site", data.site_attributes.assign(site_id=data.site_attributes["site"].map(self.sites)))
            return
        first_new = self.session.next_id("trial")
        self.trials = self._trials()
        self.treatments = self._treatments()
        self.traits, self.scales = self._traits()
        self._descriptions(new=self.trials >= first_new)
        numbers = self._plots(first_new) if len(data.plots) else np.zeros(0, int)
        self._reported()
        self._exclusions(numbers)

    def _identities(self, table: str, names: Sequence[str], codes: Mapping[str, str], **columns: Any) -> dict[str, int]:
        """Ids by label. Where the file has another system's ids, those decide, and are kept as aliases."""
        scope, link = self.scope if table == "treatment" else {}, f"{table}_id"
        aliases = self.session.rows(f"{table}_alias", **scope).set_index("alias")[link] if codes else pd.Series()
        found = {name: int(aliases[code]) for name, code in codes.items() if code in aliases}
        labels = {name: name for name in natural_order(names) if name not in found}
        if codes:
            system = next(iter(codes.values())).rpartition(" ")[0]
            coded = set(aliases[[alias.startswith(system) for alias in aliases.index]])
            taken = set(self.session.rows(table, **scope).query("id in @coded", local_dict={"coded": coded})["name"])
            labels |= {name: f"{name} ({codes[name]})" for name in labels if name in codes and name in taken}
        wanted = pd.DataFrame({"name": pd.Series(list(labels.values()), dtype=object), **columns})
        ids = dict(zip(labels, self.work.ids(table, wanted, ["name"], **scope).tolist(), strict=True))
        new_codes = [{"alias": code, link: ids[name], **scope} for name, code in codes.items() if name in ids]
        self.work.change.insert(f"{table}_alias", pd.DataFrame(new_codes))
        return ids | found

    def _trials(self) -> Array:
        trials, labels = self.dataset.trials, list(self.dataset.trials["season"].unique())
        seasons = pd.DataFrame({"label": pd.Series(labels, dtype=object), "year": [*map(season_year, labels)]})
        season_ids = dict(zip(labels, self.work.ids("season", seasons, ["label"]), strict=True))
        keyed = pd.DataFrame(
            {
                "site_id": trials["site"].map(self.sites),
                "season_id": trials["season"].map(season_ids),
                "label": trials["label"],
            }
        )
        if keyed.duplicated().any():
            twice = trials["site"][keyed.duplicated(keep=False)]
            raise InputError(
                f"{listing(twice.unique())} are one site in the archive. Give their trials a trial column."
            )
        # A file that names no trial means the stored one, if the site has just one in that season.
        only = self.session.rows("trial", **self.scope).drop_duplicates(["site_id", "season_id"], keep=False)
        stored_label = keyed[["site_id", "season_id"]].merge(only, how="left")["label"]
        unnamed = (
            (keyed["label"] == "") & stored_label.notna() & ~keyed.duplicated(["site_id", "season_id"], keep=False)
        )
        keyed["label"] = keyed["label"].where(~unnamed, stored_label)
        return self.work.ids("trial", keyed, list(keyed.columns), **self.scope)

    def _treatments(self) -> dict[str, int]:
        data, change = self.dataset, self.work.change
        names = [
            *data.plots["treatment"].unique(),
            *data.means["treatment"].unique(),
            *data.treatment_attributes["treatment"],
        ]
        codes = {name: code for name, code in data.treatment_codes.items() if name in set(names)}
        ids = self._identities("treatment", list(dict.fromkeys(names)), codes, is_check=False, is_local=False)
        for flag, marked in (("is_check", data.checks), ("is_local", data.local)):
            stored = self.session.rows("treatment", id=[ids[name] for name in marked if name in ids])
            change.update("treatment", stored[~stored[flag]], **{flag: True})
        known = list(self.session.rows("factor", **self.scope)["name"])
        new = [name for name in data.factors if name not in known]
        change.insert("factor", pd.DataFrame({"name": new, "position": len(known) + np.arange(len(new)), **self.scope}))
        return ids

    def _traits(self) -> tuple[dict[str, int], dict[str, float]]:
        """Each trait's id, and what its values are multiplied by to be in the stored unit."""
        ids, scales = {}, {}
        for label, unit in self.dataset.units.items():
            stored = self.session.rows("trait", **self.scope)
            name = label or self._unnamed_trait(list(stored["name"]))
            stored = stored[[each.casefold() == name.casefold() for each in stored["name"]]]
            if stored.empty:
                self._note_second_yield(name)
                new = pd.DataFrame({"name": [name], "unit": [unit]})
                ids[label], scales[label] = int(self.work.ids("trait", new, ["name"], **self.scope)[0]), 1.0
                continue
            ids[label], kept = int(stored["id"].iloc[0]), stored["unit"].iloc[0]
            if (scale := conversion(unit, kept)) is None:
                raise InputError(
                    f"{name} is stored in {kept}, and this file has it in {unit}, which cannot be converted exactly. "
                    "Convert the column and its header, or give the trait another name."
                )
            scales[label] = scale
            if unit and not kept:
                self.work.change.update("trait", stored, unit=unit)
                self.work.notes.append(f"{name} had no unit, and is now taken to be in {unit} throughout.")
            elif scale != 1:
                self.work.notes.append(f"{name} was converted from {unit} to {kept}, its stored unit.")
        return ids, scales

    def _note_second_yield(self, name: str) -> None:
        here = {label.casefold() for label in self.dataset.units}
        stored = self.session.rows("trait", **self.scope)["name"]
        lacking = [each for each in stored if UNNAMED_TRAIT in each.casefold() and each.casefold() not in here]
        if lacking and UNNAMED_TRAIT in name.casefold():
            self.work.notes.append(
                f'"{name}" is stored as a new trait, beside "{lacking[0]}", which this file '
                "lacks. If they are the same, "
                "run `recdom undo`, and import the file with the stored name in its header."
            )

    def _unnamed_trait(self, stored: list[str]) -> str:
        likely = stored if len(stored) == 1 else [name for name in stored if UNNAMED_TRAIT in name.casefold()]
        if stored and len(likely) != 1:
            raise InputError(
                f"The file does not say which trait it holds. Add --trait-name, with {listing(stored, last='or')}."
            )
        return likely[0] if likely else UNNAMED_TRAIT

    def _descriptions(self, new: Array) -> None:
        data = self.dataset
        of_sites = data.site_attributes.assign(site_id=data.site_attributes["site"].map(self.sites))
        seasonal = self._seasonal(of_sites, new)
        moved = of_sites[of_sites["name"].isin(seasonal)].merge(
            data.trials.reset_index(names="trial")[["trial", "site"]]
        )
        of_trials = pd.concat([data.trial_attributes, moved[data.trial_attributes.columns]], ignore_index=True)
        self._attributes("site", of_sites[~of_sites["name"].isin(seasonal)])
        self._attributes("trial", of_trials.assign(trial_id=self.trials[of_trials["trial"].to_numpy(int)]))
        of_treatments = data.treatment_attributes.assign(
            treatment_id=data.treatment_attributes["treatment"].map(self.treatments)
        )
        if len(of_treatments) and not self.work.replace:
            # Entry numbers and the like change from year to year, which is no reason to refuse a season.
            differs = self.work.compared("treatment_attribute", of_treatments, ["treatment_id", "name"], ["value"])[2]
            kept = differs & ~of_treatments["name"].isin(self.session.rows("factor", **self.scope)["name"])
            if kept.any():
                names = listing(of_treatments["name"][kept].unique())
                self.work.notes.append(
                    f"Some treatments have another {names} in the archive, which stands. --replace takes the file's."
                )
            of_treatments = of_treatments[~kept]
        self._attributes("treatment", of_treatments)

    def _seasonal(self, of_sites: pd.DataFrame, new: Array) -> set[str]:
        """One season's file cannot show that rainfall belongs to the trial and not the site. The next season's does."""
        if of_sites.empty:
            return set()
        stored = self.session.rows(
            "trial_attribute", ["name"], trial_id=self.session.rows("trial", ["id"], **self.scope)["id"]
        )
        differs = self.work.compared("site_attribute", of_sites, ["site_id", "name"], ["value"])[2]
        changed = set(of_sites["name"][differs & of_sites["site"].isin(self.dataset.trials["site"][new])])
        if changed:
            self.work.notes.append(
                f"{listing(sorted(changed))}: not the same as before at these sites, so stored with the trials."
            )
        return changed | set(stored["name"])

    def _attributes(self, owner: str, rows: pd.DataFrame) -> None:
        def what(row: Any) -> str:
            return f"{row['name']} {self._at(row) if owner == 'trial' else 'of ' + row[owner]}"

        self.work.write(f"{owner}_attribute", rows, [f"{owner}_id", "name"], ["value"], what)

    def _at(self, row: Any) -> str:
        trial = self.dataset.trials.iloc[int(row["trial"])]
        return f"at {trial['site']}{in_season(trial['season'])}"

    def _keyed(self, rows: pd.DataFrame, column: str, power: int = 1) -> pd.DataFrame:
        """With ids, and the values in the stored unit."""
        scale = np.asarray(rows["trait"].map(self.scales), float) ** power
        values = rows[column].to_numpy(float, copy=True)
        # Fifteen digits, so that 2.76 t/ha is 2760 kg/ha and not a hair less.
        values[scale != 1] = [float(f"{value:.15g}") for value in (values * scale)[scale != 1]]
        trait_ids = np.asarray(rows["trait"].map(self.traits), np.int64)
        return rows.assign(trial_id=self.trials[rows["trial"].to_numpy(int)], trait_id=trait_ids, **{column: values})

    def _plots(self, first_new: int) -> Array:
        plots, values = self.dataset.plots, self.dataset.observations
        plot = values["plot"].to_numpy()
        values = self._keyed(values.assign(trial=plots["trial"].to_numpy()[plot]), "value")
        treatment_ids = np.asarray(plots["treatment"].map(self.treatments), np.int64)
        numbers = store_plots(
            self.work, plots.assign(trial_id=self.trials[plots["trial"]], treatment_id=treatment_ids), values
        )

        def what(row: Any) -> str:
            return f"{row['trait'] or UNNAMED_TRAIT} of {plots['treatment'].iloc[int(row['plot'])]} {self._at(row)}"

        values["no"] = numbers[plot]
        self.work.write("observation", values, ["trial_id", "trait_id", "no"], ["value"], what)
        layout = {name: or_none(plots[name]).array[plot] for name in ("rep", "block", "whole_plot")}
        rows = values[["trial_id", "trait_id", "no", "value"]].assign(treatment_id=treatment_ids[plot], **layout)
        self.session.new_observations |= dict(list(rows[rows["trial_id"] >= first_new].groupby("trait_id")))
        return numbers

    def _reported(self) -> None:
        data, write, keys = self.dataset, self.work.write, ["trial_id", "trait_id"]
        means = self._keyed(data.means, "mean").assign(
            treatment_id=np.asarray(data.means["treatment"].map(self.treatments), int)
        )
        write(
            "reported_mean",
            means,
            [*keys, "treatment_id"],
            ["mean", "reps"],
            lambda row: f"the mean and reps of {row['treatment']} {self._at(row)}",
        )
        effects = self._keyed(data.effects, "estimate")
        order = self.session.rows("reported_effect", ["term", "position"], trait_id=effects["trait_id"].unique())
        terms = pd.concat([order.sort_values("position"), effects.sort_values("position")])["term"].unique()
        effects["position"] = pd.Index(terms).get_indexer(effects["term"])
        write(
            "reported_effect",
            effects,
            [*keys, "term"],
            ["estimate", "reps", "position"],
            lambda row: f"{row['term']} {self._at(row)}",
        )
        write(
            "reported_error",
            self._keyed(data.errors, "ems", 2),
            keys,
            ["ems", "df", "reps"],
            lambda row: f"the EMS, df and reps {self._at(row)}",
        )

    def _exclusions(self, numbers: Array) -> None:
        rows = self.dataset.exclusions
        if rows.empty:
            return
        traits = {name.casefold(): number for name, number in self.traits.items()}
        wanted = pd.DataFrame(
            {
                "trial_id": self.trials[rows["trial"].to_numpy(int)],
                "no": np.append(numbers, np.nan)[rows["plot"].fillna(-1).to_numpy(int)],
                "treatment_id": rows["treatment"].map(self.treatments).to_numpy(float),
                "trait_id": np.array([traits.get(str(name).casefold(), np.nan) for name in rows["trait"]], float),
            }
        ).astype(float)
        # An export spells a wider exclusion out plot by plot, and must not add to it on coming back.
        plots = self.session.rows("plot", ["trial_id", "no", "treatment_id"], trial_id=self.trials).astype(float)
        sown = wanted[["trial_id", "no"]].merge(plots, how="left")["treatment_id"]
        targets, stored = (
            wanted.fillna({"treatment_id": sown}).fillna(0).astype(int),
            self.session.rows("exclusion", **self.scope),
        )
        covered = pd.concat(
            [exclusion_reasons(stored, own, trait) for trait, own in targets.groupby("trait_id")]
        ).notna()
        new = wanted.assign(reason=rows["reason"].to_numpy())[~covered.sort_index()]
        self.work.added["exclusion"] += len(self.work.change.create("exclusion", new.assign(**self.scope)))
