"""Writes one Dataset into the archive."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from recdom_db.curation.importing.attribute_names import in_stored_spelling, in_stored_units
from recdom_db.curation.importing.exclusions import store_exclusions
from recdom_db.curation.importing.factorials import note_forgotten_splits, store_factors, stored_names
from recdom_db.curation.importing.harvests import Totals, with_totals
from recdom_db.curation.importing.plot_numbers import drop_emptied_plots, or_none, store_plots
from recdom_db.curation.importing.reclassing import (
    drop_former_attributes,
    drop_former_factors,
    drop_former_labels,
    drop_former_traits,
)
from recdom_db.curation.importing.reconciling import Reconciler
from recdom_db.curation.rows import within, without
from recdom_db.model.arrays import Array
from recdom_db.model.dataset import Dataset
from recdom_db.model.errors import InputError
from recdom_db.model.experiment import in_season
from recdom_db.model.fillers import FILLER_MARK, MARK_VALUES
from recdom_db.model.labels import natural_order, season_year
from recdom_db.model.layout import LAYOUT, USUAL_LAYOUT
from recdom_db.model.messages import Phrase, command, either, listed, plural, say
from recdom_db.model.traits import UNNAMED_TRAIT, default_traits, harvest_of, is_yield
from recdom_db.model.units import conversion
from recdom_db.store.experiment import read_filler_marks

_VALUE_KEYS = ["trial_id", "trait_id", "no"]


def _by_trait(rows: pd.DataFrame) -> dict[int, pd.DataFrame]:
    return {int(own["trait_id"].iloc[0]): own for _, own in rows.groupby("trait_id")}


class Storing:
    """Turns the dataset's labels into ids, and hands each of its frames to the reconciler."""

    def __init__(self, dataset: Dataset, work: Reconciler) -> None:
        self.work = work
        self.session = work.change.session
        named = pd.DataFrame({"name": [dataset.experiment] if dataset.experiment else []}, dtype=object)
        self.scope = dict(zip(["experiment_id"], work.ids("experiment", named, ["name"]).tolist(), strict=False))
        self.dataset = in_stored_spelling(in_stored_units(dataset, work, self.scope), work, self.scope)
        self._units = with_totals(self.dataset.units) if len(dataset.plots) else self.dataset.units
        self.sites = self._identities("site", dataset.sites, dataset.site_codes)

    def store(self) -> None:
        data = self.dataset
        if data.trials.empty:
            self._attributes("site", data.site_attributes.assign(site_id=data.site_attributes["site"].map(self.sites)))
            return
        first_new = self.session.next_id("trial")
        self.trials = self._trials()
        if data.not_traits:
            results = "observation" if len(data.plots) else "reported_mean"
            drop_former_traits(self.work, data.not_traits, results, self.trials, self.scope["experiment_id"])
        self.treatments = self._treatments()
        self.traits, self.scales = self._traits()
        self._descriptions(new=self.trials >= first_new)
        self._fillers()
        numbers = self._plots(first_new) if len(data.plots) else np.zeros(0, int)
        if (self.trials >= first_new).all():
            note_forgotten_splits(self.work, data.plots, list(self.traits.values()))
        self._means(first_new)
        self._effects()
        self._errors()
        self._exclusions(numbers)
        if self.work.replace:
            drop_former_factors(self.work, data.not_factors, self.scope["experiment_id"])

    def _identities(
        self, table: str, names: Sequence[str], codes: Mapping[str, str], **columns: bool
    ) -> dict[str, int]:
        """Ids by label. Where the file has another system's ids, those decide, and are kept as aliases."""
        scope = self.scope if table == "treatment" else {}
        link = f"{table}_id"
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
        trials = self.dataset.trials
        labels = list(trials["season"].unique())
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
                say(
                    "{sites} are one site in the archive. Give their trials a trial column.",
                    sites=listed(twice.unique()),
                )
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
        data = self.dataset
        change = self.work.change
        names = [
            *data.plots["treatment"].unique(),
            *data.means["treatment"].unique(),
            *data.treatment_attributes["treatment"],
        ]
        codes = {name: code for name, code in data.treatment_codes.items() if name in set(names)}
        stored_as = stored_names(self.session, data, list(dict.fromkeys(names)), self.scope["experiment_id"])
        found = self._identities("treatment", list(stored_as.values()), codes, is_check=False, is_local=False)
        ids = {name: found[own] for name, own in stored_as.items()}
        for flag, marked in (("is_check", data.checks), ("is_local", data.local)):
            stored = self.session.rows("treatment", id=[ids[name] for name in marked if name in ids])
            change.update("treatment", stored[~stored[flag]], **{flag: True})
        store_factors(change, data, self.scope["experiment_id"])
        return ids

    def _fillers(self) -> None:
        """A stored mark stands, so that the next season's file does not undo a correction."""
        said = self.dataset.fillers
        ids = {self.treatments[name]: name for name in said if name in self.treatments}
        stored = read_filler_marks(self.session, list(ids))
        new = {number: name for number, name in ids.items() if number not in stored}
        values = [MARK_VALUES[said[name]] for name in new.values()]
        marks = pd.DataFrame({"treatment_id": list(new), "name": FILLER_MARK, "value": values})
        self.work.change.insert("treatment_attribute", marks)
        if fillers := natural_order(name for name in new.values() if said[name]):
            note = plural(
                "{names} is taken as a filler: it stays in the ANOVA, and is never advised. "
                "If it is a real entry, use: {command}",
                "{names} are taken as fillers: they stay in the ANOVA, and are never advised. "
                "For any that is a real entry, use a command such as: {command}",
                len(fillers),
                names=listed(fillers),
                command=command("mark", self.dataset.experiment, fillers[0], no_filler=True),
            )
            self.work.notes.append(note)

    def _traits(self) -> tuple[dict[str, int], dict[str, float]]:
        """Each trait's id, and what its values are multiplied by to be in the stored unit."""
        ids = {}
        scales = {}
        for label, unit in self._units.items():
            stored = self.session.rows("trait", **self.scope)
            name = label or self._unnamed_trait(list(stored["name"]))
            stored = stored[[each.casefold() == name.casefold() for each in stored["name"]]]
            ids[label] = self._new_trait(name, unit) if stored.empty else int(stored["id"].iloc[0])
            scales[label] = 1.0 if stored.empty else self._scale(name, unit, stored)
        return ids, scales

    def _new_trait(self, name: str, unit: str) -> int:
        here = {label.casefold() for label in self._units}
        stored = self.session.rows("trait", **self.scope)["name"]
        other_yields = [
            each for each in stored if is_yield(each) and each.casefold() not in here and not harvest_of(each)
        ]
        if other_yields and is_yield(name):
            note = say(
                '"{trait}" is stored as a new trait, beside "{other}", which this file lacks. If they are the same, '
                "run `recdom undo`, and import the file with the stored name in its header.",
                trait=name,
                other=other_yields[0],
            )
            self.work.notes.append(note)
        return int(self.work.ids("trait", pd.DataFrame({"name": [name], "unit": [unit]}), ["name"], **self.scope)[0])

    def _scale(self, name: str, unit: str, stored: pd.DataFrame) -> float:
        kept = stored["unit"].iloc[0]
        scale = conversion(unit, kept)
        if scale is None:
            raise InputError(
                say(
                    "{trait} is stored in {kept}, and this file has it in {unit}, which cannot be converted exactly. "
                    "Convert the column and its header, or give the trait another name.",
                    trait=name,
                    kept=kept,
                    unit=unit,
                )
            )
        if unit and not kept:
            self.work.change.update("trait", stored, unit=unit)
            note = say("{trait} had no unit, and is now taken to be in {unit} throughout.", trait=name, unit=unit)
            self.work.notes.append(note)
        elif scale != 1:
            note = say(
                "{trait} was converted from {unit} to {kept}, its stored unit.", trait=name, unit=unit, kept=kept
            )
            self.work.notes.append(note)
        return scale

    def _unnamed_trait(self, stored: list[str]) -> str:
        likely = default_traits(stored)
        if stored and len(likely) != 1:
            raise InputError(
                say(
                    "The file does not say which trait it holds. Add --trait-name, with {traits}.",
                    traits=either(stored),
                )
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
        differs = self.work.compared("treatment_attribute", of_treatments, ["treatment_id", "name"], ["value"]).differs
        for name in set(of_treatments["name"][differs]) - set(data.factors):
            cure = say('If "{name}" was measured, add --trait "{name}"; if it is not needed, --ignore "{name}".')
            self.work.cures.append(cure.given(name=name))
        self._attributes("treatment", of_treatments)

    def _seasonal(self, of_sites: pd.DataFrame, new: Array) -> set[str]:
        """One season's file cannot show that rainfall belongs to the trial and not the site. The next season's does."""
        if of_sites.empty:
            return set()
        stored = self.session.rows(
            "trial_attribute", ["name"], trial_id=self.session.rows("trial", ["id"], **self.scope)["id"]
        )
        differs = self.work.compared("site_attribute", of_sites, ["site_id", "name"], ["value"]).differs
        changed = set(of_sites["name"][differs & of_sites["site"].isin(self.dataset.trials["site"][new])])
        if changed:
            note = say(
                "{attributes}: not the same as before at these sites, so stored with the trials.",
                attributes=listed(sorted(changed)),
            )
            self.work.notes.append(note)
        return changed | set(stored["name"])

    def _write(
        self, table: str, rows: pd.DataFrame, keys: list[str], values: list[str], name: Callable[[pd.Series], Phrase]
    ) -> None:
        self.work.write(table, rows, keys, values, self.dataset.place, name)

    def _attributes(self, owner: str, rows: pd.DataFrame) -> None:
        def name(row: pd.Series) -> Phrase:
            if owner == "trial":
                return say("{attribute} at {trial}", attribute=row["name"], trial=self._trial(row))
            return say("{attribute} of {owner}", attribute=row["name"], owner=row[owner])

        self._write(f"{owner}_attribute", rows, [f"{owner}_id", "name"], ["value"], name)

    def _trial(self, row: pd.Series) -> Phrase | str:
        trial = self.dataset.trials.iloc[int(row["trial"])]
        return in_season(trial["site"], trial["season"])

    def _keyed(self, rows: pd.DataFrame, column: str, power: int = 1) -> pd.DataFrame:
        """With ids, and the values in the stored unit."""
        scale = np.asarray(rows["trait"].map(self.scales), float) ** power
        values = rows[column].to_numpy(float, copy=True)
        # Fifteen digits, so that 2.76 t/ha is 2760 kg/ha and not a hair less.
        values[scale != 1] = [float(f"{value:.15g}") for value in (values * scale)[scale != 1]]
        trait_ids = np.asarray(rows["trait"].map(self.traits), np.int64)
        return rows.assign(trial_id=self.trials[rows["trial"].to_numpy(int)], trait_id=trait_ids, **{column: values})

    def _plots(self, first_new: int) -> Array:
        plots = self.dataset.plots
        values = self.dataset.observations
        plot = values["plot"].to_numpy(int)
        values = self._keyed(values.assign(trial=plots["trial"].to_numpy()[plot]), "value")
        treatment_ids = np.asarray(plots["treatment"].map(self.treatments), np.int64)
        keyed = plots.assign(trial_id=self.trials[plots["trial"]], treatment_id=treatment_ids)
        numbers = store_plots(self.work, keyed, values, self.dataset.place)

        def name(row: pd.Series) -> Phrase:
            trait = row["trait"] or UNNAMED_TRAIT
            treatment = plots["treatment"].iloc[int(row["plot"])]
            return say("{trait} of {treatment} at {trial}", trait=trait, treatment=treatment, trial=self._trial(row))

        values["no"] = numbers[plot]
        totals = Totals(self.work, self.scope["experiment_id"], values)
        self._write("observation", values, _VALUE_KEYS, ["value"], name)
        self._totals(totals.renewed(), keyed.assign(no=numbers))
        self._samples(values, numbers, name)
        if (keyed["trial_id"] < first_new).any():
            drop_former_labels(
                self.work, keyed.assign(no=numbers), self.dataset.layout_headers, self.scope["experiment_id"]
            )
        if self.work.replace:
            drop_emptied_plots(self.work, keyed.assign(no=numbers))
        self._drop_former_attributes(
            self.dataset.observations, plots["trial"].to_numpy()[plot], treatment_ids[plot], first_new
        )
        layout = {
            column: or_none(plots[column]).array[plot]
            for column in LAYOUT
            if column in USUAL_LAYOUT or (plots[column] != "").any()
        }
        rows = values[["trial_id", "trait_id", "no", "value"]].assign(treatment_id=treatment_ids[plot], **layout)
        self.session.new_observations |= _by_trait(rows[rows["trial_id"] >= first_new])
        return numbers

    def _totals(self, totals: pd.DataFrame, plots: pd.DataFrame) -> None:
        def name(row: pd.Series) -> Phrase:
            return say("the total of the harvests of a plot at {trial}", trial=self._trial(row))

        if len(totals):
            placed = totals.merge(plots.drop_duplicates("trial_id")[["trial_id", "trial", "row"]])
            self._write("observation", placed, _VALUE_KEYS, ["value"], name)

    def _samples(self, values: pd.DataFrame, numbers: Array, name: Callable[[pd.Series], Phrase]) -> None:
        """With --replace, a plot's new value takes the place of the samples that gave the old."""
        samples = self.dataset.samples
        plot = samples["plot"].to_numpy(int)
        samples = self._keyed(samples.assign(trial=self.dataset.plots["trial"].to_numpy()[plot]), "value")
        samples = samples.assign(no=numbers[plot], label=samples["sample"].to_numpy(object))
        self._write("sample", samples, [*_VALUE_KEYS, "label"], ["value"], name)
        if self.work.replace and len(stored := self.session.rows("sample", trial_id=self.trials)):
            self.work.remove("sample", without(within(stored, values, _VALUE_KEYS[:2]), samples, _VALUE_KEYS[:2]))

    def _drop_former_attributes(self, values: pd.DataFrame, trial: Array, treatment_ids: Array, first_new: int) -> None:
        """Only a trial that was imported before can have had a column taken wrongly."""
        data = self.dataset
        again = self.trials[trial] < first_new
        if not again.any():
            return
        site_ids = data.trials["site"].map(self.sites).to_numpy()
        owners = {"site": site_ids[trial[again]], "trial": self.trials[trial[again]], "treatment": treatment_ids[again]}
        described = pd.concat([data.site_attributes, data.trial_attributes, data.treatment_attributes])["name"].unique()
        drop_former_attributes(self.work, values[again], owners, list(described))

    def _means(self, first_new: int) -> None:
        def name(row: pd.Series) -> Phrase:
            return say(
                "the mean and reps of {treatment} at {trial}", treatment=row["treatment"], trial=self._trial(row)
            )

        means = self._keyed(self._keyed(self.dataset.means, "mean"), "se")
        means["treatment_id"] = np.asarray(means["treatment"].map(self.treatments), int)
        self._write("reported_mean", means, ["trial_id", "trait_id", "treatment_id"], ["mean", "reps", "se"], name)
        if means.empty:
            return
        keys = ["trial_id", "trait_id"]
        if len(within(self.session.rows("observation", keys, trial_id=means["trial_id"].unique()), means, keys)):
            self.work.notes.append(
                say("Some of these trials have plots too, which are analysed in place of the means.")
            )
        values = self.dataset.means.rename(columns={"mean": "value"})
        self._drop_former_attributes(values, means["trial"].to_numpy(int), means["treatment_id"].to_numpy(), first_new)

    def _effects(self) -> None:
        def name(row: pd.Series) -> Phrase:
            return say("{effect} at {trial}", effect=row["term"], trial=self._trial(row))

        effects = self._keyed(self.dataset.effects, "estimate")
        order = self.session.rows("reported_effect", ["term", "position"], trait_id=effects["trait_id"].unique())
        terms = pd.concat([order.sort_values("position"), effects.sort_values("position")])["term"].unique()
        effects["position"] = pd.Index(terms).get_indexer(pd.Index(effects["term"]))
        self._write(
            "reported_effect", effects, ["trial_id", "trait_id", "term"], ["estimate", "reps", "position"], name
        )

    def _errors(self) -> None:
        def name(row: pd.Series) -> Phrase:
            return say("the EMS, df and reps at {trial}", trial=self._trial(row))

        # A mean square is in the square of the trait's unit.
        errors = self._keyed(self.dataset.errors, "ems", power=2)
        self._write("reported_error", errors, ["trial_id", "trait_id"], ["ems", "df", "reps"], name)

    def _exclusions(self, numbers: Array) -> None:
        rows = self.dataset.exclusions
        if rows.empty:
            return
        stored = self.session.rows("trait", ["name", "id"], **self.scope).to_numpy()
        traits = {name.casefold(): number for name, number in stored}
        rows = rows[[pd.isna(name) or name.casefold() in traits for name in rows["trait"]]]
        wanted = pd.DataFrame(
            {
                "trial_id": np.append(self.trials, np.nan)[rows["trial"].fillna(-1).to_numpy(int)],
                "no": np.append(numbers, np.nan)[rows["plot"].fillna(-1).to_numpy(int)],
                "treatment_id": rows["treatment"].map(self.treatments).to_numpy(float),
                "trait_id": np.array([traits.get(str(name).casefold(), np.nan) for name in rows["trait"]], float),
                "reason": rows["reason"].to_numpy(),
            }
        )
        store_exclusions(self.work, wanted, self.scope["experiment_id"])
